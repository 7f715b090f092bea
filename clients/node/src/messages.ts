/** A turn of a conversation. OpenAI's and Anthropic's messages fit as they are. */
export interface ChatMessage {
  role: "user" | "assistant" | "system" | "developer" | "tool" | (string & {});
  /** Text, or a list of parts. Only the parts that are text are read. */
  content?: string | ReadonlyArray<object> | null;
  /** Who spoke, where several people do. */
  name?: string | null;
  /** When it was said; by default, now. */
  at?: string | Date | null;
}

/** A message, with any further fields, or an item of OpenAI's Responses API that has no role, such as a tool call. */
export type Message = ChatMessage | (ChatMessage & Record<string, unknown>) | { type?: string | null; role?: never };

const TEXT_PARTS = ["text", "input_text", "output_text"];
const STEP_TYPE = /_call|^reasoning$/;

/**
 * Only who said what, and when: images and tool output can be large, and the service does not keep them.
 * What is malformed is passed on as it is, for the service to say what is wrong with it.
 */
export function spoken(message: any): unknown {
  if (typeof message !== "object" || message === null) return message;
  const { role, content, name, at, type } = message;
  if (role === "tool" || role === "function" || (!role && STEP_TYPE.test(type))) return { role: "tool", content: null };
  if (content === undefined) return "tool_calls" in message ? { role, content: null } : message;
  const said = Array.isArray(content) ? content.filter((part) => TEXT_PARTS.includes(part?.type ?? "text")) : content;
  return { role, content: said, name: name || undefined, at: at || undefined };
}
