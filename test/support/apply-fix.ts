import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { COMPACTION, type FixStep } from "@/lib/causes/fix-steps";
import type { Part } from "@/lib/model/api-terms";
import { getMessages, isThinking, toBlocks } from "@/lib/model/blocks";
import { applyMarkerStep } from "./apply-marker-fix";

/** Carries out a fix's steps as a client would, so that tests can send the fixed request and see whether the fix works. */

/** The last request that the API accepted, and the content of its reply. */
interface AcceptedRequest {
  body: JsonObject;
  reply: Json[];
}

const findLastOfRole = (messages: JsonObject[], role: string): number =>
  messages.findLastIndex((message) => message.role === role);

/** The fields that restore one part to what the accepted request had. */
function resendPart(body: JsonObject, part: Part, { body: sent, reply }: AcceptedRequest): JsonObject {
  if (part === "system") return { system: sent.system };
  if (part === "messages") {
    const messages = getMessages(body);
    const replayIndex = findLastOfRole(messages, "assistant");
    // If the reply held only thinking, a client that strips thinking may have dropped the whole message.
    const replyIsGone = reply.length > 0 && reply.every(isThinking) && replayIndex < getMessages(sent).length;
    const newMessages = messages.slice(replyIsGone ? getMessages(sent).length : replayIndex + 1);
    return { messages: [...getMessages(sent), { role: "assistant", content: reply }, ...newMessages] };
  }
  // An MCP toolset that is restored to `tools` needs its server restored too.
  const servers = [...asArray(sent.mcp_servers), ...asArray(body.mcp_servers)];
  const byName = new Map(servers.map((server) => [asObject(server).name, server]));
  return { tools: sent.tools, mcp_servers: byName.size > 0 ? [...byName.values()] : undefined };
}

function removePath(value: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined || value === undefined) return undefined;
  if (!Array.isArray(value)) return { ...asObject(value), [key]: removePath(asObject(value)[key], rest) };
  return value
    .map((member, index) => (String(index) === key ? removePath(member, rest) : member))
    .filter((member) => member !== undefined);
}

/** A message that held nothing but thinking is removed with it. */
function removeThinking(message: JsonObject): JsonObject[] {
  if (!Array.isArray(message.content) || !message.content.some(isThinking)) return [message];
  const content = message.content.filter((block) => !isThinking(block));
  return content.length > 0 ? [{ ...message, content }] : [];
}

/** The top-level fields that a step replaces. */
function applyStep(step: FixStep, body: JsonObject, accepted: AcceptedRequest | null): JsonObject {
  const messages = getMessages(body);
  const userIndex = findLastOfRole(messages, "user");
  // While an assistant message is last, content for the newest user message has to wait for the next request.
  const mustWait = userIndex < 0 || userIndex < findLastOfRole(messages, "assistant");
  switch (step.do) {
    case "resend":
      return accepted ? resendPart(body, step.part, accepted) : {};
    case "append":
      return mustWait ? {} : { messages: [...messages, step.message] };
    case "add_to_user": {
      const content = [...toBlocks(messages[userIndex]?.content), ...step.blocks];
      return mustWait ? {} : { messages: messages.toSpliced(userIndex, 1, { ...messages[userIndex], content }) };
    }
    case "add_tools":
      return { tools: [...asArray(body.tools), ...step.tools] };
    case "set":
      return step.fields;
    case "compact":
      return COMPACTION;
    case "remove":
      return asObject(removePath(body, step.path.split(".")));
    case "insert": {
      const [, messageIndex = 0, , blockIndex = 0] = step.path.split(".").map(Number);
      const content = toBlocks(messages[messageIndex]?.content).toSpliced(blockIndex, 0, step.block);
      return { messages: messages.toSpliced(messageIndex, 1, { ...messages[messageIndex], content }) };
    }
    case "move_message":
      return { messages: messages.toSpliced(step.from, 1).toSpliced(step.to, 0, ...messages.slice(step.from, step.from + 1)) };
    case "drop_thinking":
      return { messages: [...messages.slice(0, step.fromMessage), ...messages.slice(step.fromMessage).flatMap(removeThinking)] };
    case "warm_up":
      // The warm-up is one more request, which `cache-fixes.test.ts` sends. This one stays as it is.
      return {};
    default:
      return applyMarkerStep(step, body);
  }
}

/** The request as a client that follows the fix would send it. */
export function applyFix(steps: FixStep[], body: JsonObject, accepted: AcceptedRequest | null): JsonObject {
  const fixed = { ...body };
  for (const step of steps) Object.assign(fixed, applyStep(step, fixed, accepted));
  // The round trip drops the fields that a step set to undefined.
  return JSON.parse(JSON.stringify(fixed));
}
