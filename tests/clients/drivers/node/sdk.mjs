// Reads one call a line, makes it with the SDK, and prints the answer.
import assert from "node:assert";
import { openAsBlob } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { AgentMemoryClient, AgentMemoryError } from "agentmemory";

assert.equal(typeof createRequire(import.meta.url)("agentmemory").AgentMemoryClient, "function");
const [baseUrl, apiKey] = process.argv.slice(2);
const client = new AgentMemoryClient({ apiKey, baseUrl });
const calls = {
  remember: ({ text, ...options }) => client.add(text, options),
  add_conversation: ({ messages, ...options }) => client.add(messages, options),
  search: ({ query, ...options }) => client.search(query, options),
  outcome: (options) => client.outcome(options),
  forget: ({ id, ...options }) => client.delete(id, options),
  get_erasure: ({ id }) => client.waitForErasure(id),
  import_file: async ({ path, ...options }) => client.importFile(await openAsBlob(path), options),
  export_workspace: async ({ path }) => (await writeFile(path, (await client.exportWorkspace()).stream()), {}),
  list_memories: async (options) => {
    const items = [];
    for await (const item of client.paginate((cursor) => client.listMemories({ ...options, limit: 1, cursor }))) items.push(item);
    return { items };
  },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { name, arguments: given } = JSON.parse(line);
  const answer = await calls[name](given).catch((error) => {
    assert(error instanceof AgentMemoryError, error);
    return { code: error.code };
  });
  console.log(JSON.stringify(answer));
}
