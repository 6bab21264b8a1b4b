import { isObject, type JsonObject } from "@/lib/base/json";
import { isThinking, messagesIn } from "@/lib/model/blocks";
import { contentOf, type SentBlock, sentBlocks } from "./conversation";
import { SimulatedApiError } from "./refusal";

/** The shapes of `messages` that the API refuses. Trimming a history often leaves one. */

const ROLES: unknown[] = ["user", "assistant", "system"];
const REQUIRED = new Map<unknown, string[]>([
  ["thinking", ["signature", "thinking"]],
  ["redacted_thinking", ["data"]],
  ["text", ["text"]],
]);

function checkRoles(messages: JsonObject[]): void {
  let [lastRole, instruction]: [unknown, number | null] = [null, null];
  for (const [index, message] of messages.entries()) {
    const { role } = message;
    const isEmpty = message.content === "" || contentOf(message).length === 0;
    if (!ROLES.includes(role))
      throw new SimulatedApiError(`messages.${index}.role: Input should be 'user', 'assistant' or 'system'`);
    if (isEmpty && (role === "user" || (role === "assistant" && index < messages.length - 1)))
      throw new SimulatedApiError(
        `messages.${index}: all messages must have non-empty content except for the optional final assistant message`,
      );
    if (role === "system" && !isEmpty) instruction ??= index;
    if (instruction !== null && (lastRole !== "user" || role === "user"))
      throw new SimulatedApiError(
        `messages.${instruction}: role 'system' must follow a 'user' message, and no 'user' message may follow it.`,
      );
    if (role !== "system") [lastRole, instruction] = [role, null];
  }
}

/** Each call has its result at the start of the next user turn, and each result has its call. */
function checkToolCalls(blocks: SentBlock[]): void {
  const [seen, open] = [new Set<unknown>(), new Map<unknown, string>()];
  const requireAnswered = (): void => {
    const [path] = open.values();
    if (path)
      throw new SimulatedApiError(
        `${path.replace(/\.content.*/, "")}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open.keys()].join(", ")}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
      );
  };
  for (const [index, { role, block, errorPath }] of blocks.entries()) {
    if (block.type === "tool_result" && !open.delete(block.tool_use_id))
      throw new SimulatedApiError(
        `${errorPath}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
      );
    const continuesReply = role === "assistant" && blocks[index - 1]?.role === role;
    if (block.type !== "tool_result" && !continuesReply) requireAnswered();
    if (block.type !== "tool_use") continue;
    if (seen.has(block.id)) throw new SimulatedApiError(`${errorPath}: \`tool_use\` ids must be unique`);
    seen.add(block.id);
    open.set(block.id, errorPath);
  }
  requireAnswered();
}

export function checkMessages(body: JsonObject): void {
  const [messages, blocks] = [messagesIn(body), sentBlocks(body)];
  if (messages.length === 0) {
    const code = isObject(body.compaction) ? "compaction_nothing_to_summarize" : undefined;
    throw new SimulatedApiError("messages: at least one message is required", { code });
  }
  for (const [index, { block, path }] of blocks.entries()) {
    const missing = REQUIRED.get(block.type)?.find((field) => typeof block[field] !== "string");
    if (missing) throw new SimulatedApiError(`${path}.${block.type}.${missing}: Field required`);
    if (isThinking(block) && block.cache_control)
      throw new SimulatedApiError(`${path}.${block.type}.cache_control: Extra inputs are not permitted`);
    if (block.type === "compaction" && block.signature && index > 0)
      throw new SimulatedApiError(`${path}: a signed compaction block must come first.`, { code: "compaction_block_misplaced" });
  }
  checkRoles(messages);
  checkToolCalls(blocks);
}
