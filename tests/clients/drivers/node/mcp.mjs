// Reads one call a line, makes it with the official TypeScript MCP client, and prints the answer.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [baseUrl, apiKey] = process.argv.slice(2);
const client = new Client({ name: "parity", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${apiKey}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(`${baseUrl}/mcp?toolset=full`), { requestInit }));
await client.listTools();
for await (const line of createInterface({ input: process.stdin })) {
  const { name, arguments: given } = JSON.parse(line);
  console.log(JSON.stringify((await client.callTool({ name: name === "search" ? "recall" : name, arguments: given })).structuredContent));
}
await client.close();
