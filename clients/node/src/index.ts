export { AgentMemoryClient, type ClientOptions } from "./client.js";
export * from "./errors.js";
export type * from "./generated/types.js";
