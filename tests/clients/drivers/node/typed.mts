// Checked by the compiler, and never run.
import type { AgentMemoryClient, Remembered } from "agentmemory";

interface LibraryMessage {
  role: "assistant";
  content: Array<{ type: "text"; text: string }> | null;
  refusal?: string;
}
declare const memory: AgentMemoryClient, typed: LibraryMessage[], parsed: any;
const untyped = [{ role: "user", content: "Hi" }];

const notes: Remembered[] = [await memory.add("Tea at four", { kind: "decision" }), await memory.add(parsed)];
const note: Awaited<ReturnType<typeof memory.add>> = notes[0];
const ids: string[] = (await memory.add(untyped, { userId: "kim" })).ids;
await memory.add([...typed, { role: "tool", tool_call_id: "1", content: "Done" }, { role: "user", at: new Date(), content: "Hi" }]);
await memory.search("And her?", { messages: typed, profile: true, exclude: ids, minRelevance: 0.3 });
// @ts-expect-error: a conversation has no kind.
await memory.add(untyped, { kind: "decision" });
// @ts-expect-error: a message has a role.
await memory.add([{ content: note.text }]);
