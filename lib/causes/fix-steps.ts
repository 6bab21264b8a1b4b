import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { blocksOf, isThinking, messagesIn } from "@/lib/model/blocks";
import type { Part } from "@/lib/model/vocabulary";

/** One thing that a fix does to the next request. Reports carry these, so add kinds and never rename one. */
export type FixStep =
  /** Sends this part as the last accepted request had it. For `messages`, that request's reply and the new ones follow. */
  | { do: "resend"; part: Part }
  /** A system-role message, after the newest user message. */
  | { do: "append"; message: JsonObject }
  | { do: "add_to_user"; blocks: Json[] }
  | { do: "add_tools"; tools: Json[] }
  /** Top-level parameters, each replaced whole. */
  | { do: "set"; fields: JsonObject }
  /** Makes it a request for a summary. */
  | { do: "compact" }
  | { do: "remove"; path: string }
  /** The path is that of a message's block. */
  | { do: "insert"; path: string; block: Json }
  | { do: "move_message"; from: number; to: number }
  | { do: "drop_thinking"; fromMessage: number };

/** The last request that the API accepted, and the content of its reply. */
export interface Accepted {
  body: JsonObject;
  reply: Json[];
}

export const COMPACTION = { compaction: { type: "summarize" } };

const lastOfRole = (messages: JsonObject[], role: string): number => messages.findLastIndex((message) => message.role === role);

function resent(body: JsonObject, part: Part, { body: sent, reply }: Accepted): JsonObject {
  if (part === "system") return { system: sent.system };
  if (part === "messages") {
    const messages = messagesIn(body);
    const replayed = lastOfRole(messages, "assistant");
    // A reply of nothing but thinking can be gone without a trace.
    const vanished = reply.length > 0 && reply.every(isThinking) && replayed < messagesIn(sent).length;
    const fresh = messages.slice(vanished ? messagesIn(sent).length : replayed + 1);
    return { messages: [...messagesIn(sent), { role: "assistant", content: reply }, ...fresh] };
  }
  // A toolset that stays in `tools` needs its server.
  const servers = new Map([sent, body].flatMap((own) => asArray(own.mcp_servers)).map((one) => [asObject(one).name, one]));
  return { tools: sent.tools, mcp_servers: servers.size > 0 ? [...servers.values()] : undefined };
}

function without(value: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined || value === undefined) return undefined;
  if (!Array.isArray(value)) return { ...asObject(value), [key]: without(asObject(value)[key], rest) };
  return value
    .map((member, index) => (String(index) === key ? without(member, rest) : member))
    .filter((member) => member !== undefined);
}

function withoutThinking(message: JsonObject): JsonObject[] {
  if (!Array.isArray(message.content) || !message.content.some(isThinking)) return [message];
  const content = message.content.filter((block) => !isThinking(block));
  return content.length > 0 ? [{ ...message, content }] : [];
}

/** The fields that a step replaces. What goes after the newest user message waits while an assistant message is last. */
function effectOf(step: FixStep, body: JsonObject, accepted: Accepted | null): JsonObject {
  const messages = messagesIn(body);
  const newest = lastOfRole(messages, "user");
  const waits = newest < 0 || newest < lastOfRole(messages, "assistant");
  switch (step.do) {
    case "resend":
      return accepted ? resent(body, step.part, accepted) : {};
    case "append":
      return waits ? {} : { messages: [...messages, step.message] };
    case "add_to_user": {
      const content = [...blocksOf(messages[newest]?.content), ...step.blocks];
      return waits ? {} : { messages: messages.toSpliced(newest, 1, { ...messages[newest], content }) };
    }
    case "add_tools":
      return { tools: [...asArray(body.tools), ...step.tools] };
    case "set":
      return step.fields;
    case "compact":
      return COMPACTION;
    case "remove":
      return asObject(without(body, step.path.split(".")));
    case "insert": {
      const [, at = 0, , index = 0] = step.path.split(".").map(Number);
      const content = blocksOf(messages[at]?.content).toSpliced(index, 0, step.block);
      return { messages: messages.toSpliced(at, 1, { ...messages[at], content }) };
    }
    case "move_message":
      return { messages: messages.toSpliced(step.from, 1).toSpliced(step.to, 0, ...messages.slice(step.from, step.from + 1)) };
    case "drop_thinking":
      return { messages: [...messages.slice(0, step.fromMessage), ...messages.slice(step.fromMessage).flatMap(withoutThinking)] };
  }
}

/** The request as a client that follows the fix would send it. */
export function applyFix(steps: FixStep[], body: JsonObject, accepted: Accepted | null): JsonObject {
  const fixed = { ...body };
  for (const step of steps) Object.assign(fixed, effectOf(step, fixed, accepted));
  // What a step removed is undefined until here.
  return JSON.parse(JSON.stringify(fixed));
}
