import { isObject, type JsonObject } from "@/lib/base/json";
import { getMessages, isThinking } from "@/lib/model/blocks";
import { getContentBlocks, isToolChange, listRequestBlocks, listVisibleBlocks, type SentBlock } from "./conversation";
import { type Fault, SimulatedApiError, throwFirstFault } from "./refusal";

/** Refuses the malformed `messages` that the API refuses, in the API's words. Trimming a history often causes one of these. */

export const NO_MESSAGES = "messages: at least one message is required";

const ROLES: unknown[] = ["user", "assistant", "system"];
const REQUIRED_FIELDS = new Map<unknown, string[]>([
  ["thinking", ["signature", "thinking"]],
  ["redacted_thinking", ["data"]],
  ["text", ["text"]],
]);

/** Such a turn is paused, and a system-role message may follow it. */
const endsInServerToolResult = (message: JsonObject): boolean =>
  String(getContentBlocks(message).at(-1)?.type).endsWith("_tool_result");

/** A turn-scoped message may hold only text, and no cache marker. */
function findTurnScopedFaults(message: JsonObject, index: number): Fault[] {
  if (message.clear_at !== "next_user_message") return [];
  const blocks = getContentBlocks(message);
  const start = `messages.${index}: a message with clear_at cannot`;
  return [
    blocks.some(isToolChange) && `${start} change tools.`,
    isObject(message.output_config) && `${start} have output_config.`,
    blocks.some(({ cache_control }) => isObject(cache_control)) && `${start} have cache_control.`,
  ];
}

function checkRoles(messages: JsonObject[]): void {
  let takesSystemMessage = false;
  // The index of the first non-empty system message since the last user or assistant message.
  let systemIndex: number | null = null;
  for (const [index, message] of messages.entries()) {
    const { role } = message;
    const isEmpty = message.content === "" || getContentBlocks(message).length === 0;
    if (!ROLES.includes(role))
      throw new SimulatedApiError(`messages.${index}.role: Input should be 'user', 'assistant' or 'system'`);
    if (isEmpty && (role === "user" || (role === "assistant" && index < messages.length - 1)))
      throw new SimulatedApiError(
        `messages.${index}: all messages must have non-empty content except for the optional final assistant message`,
      );
    if (role === "system" && !isEmpty) systemIndex ??= index;
    if (systemIndex !== null && (!takesSystemMessage || role === "user"))
      throw new SimulatedApiError(
        `messages.${systemIndex}: role 'system' must follow a 'user' message, and no 'user' message may follow it.`,
      );
    if (role !== "system") {
      takesSystemMessage = role === "user" || endsInServerToolResult(message);
      systemIndex = null;
    }
  }
}

/** Every tool call must have its result at the start of the next user message, and every result must have its call. */
function checkToolCalls(blocks: SentBlock[]): void {
  const seenIds = new Set<unknown>();
  const unanswered = new Map<unknown, string>();
  const requireAnswered = (): void => {
    const [path] = unanswered.values();
    if (path)
      throw new SimulatedApiError(
        `${path.replace(/\.content.*/, "")}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...unanswered.keys()].join(", ")}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
      );
  };
  for (const [index, { role, block, errorPath }] of blocks.entries()) {
    if (block.type === "tool_result" && !unanswered.delete(block.tool_use_id))
      throw new SimulatedApiError(
        `${errorPath}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
      );
    const continuesReply = role === "assistant" && blocks[index - 1]?.role === role;
    if (block.type !== "tool_result" && !continuesReply) requireAnswered();
    if (block.type !== "tool_use") continue;
    if (seenIds.has(block.id)) throw new SimulatedApiError(`${errorPath}: \`tool_use\` ids must be unique`);
    seenIds.add(block.id);
    unanswered.set(block.id, errorPath);
  }
  requireAnswered();
}

export function checkMessages(body: JsonObject): void {
  const messages = getMessages(body);
  const blocks = listRequestBlocks(body);
  if (messages.length === 0) {
    const code = isObject(body.compaction) ? "compaction_nothing_to_summarize" : undefined;
    throw new SimulatedApiError(NO_MESSAGES, { code });
  }
  for (const [index, { block, path }] of blocks.entries()) {
    const missing = REQUIRED_FIELDS.get(block.type)?.find((field) => typeof block[field] !== "string");
    if (missing) throw new SimulatedApiError(`${path}.${block.type}.${missing}: Field required`);
    if (isThinking(block) && block.cache_control)
      throw new SimulatedApiError(`${path}.${block.type}.cache_control: Extra inputs are not permitted`);
    if (block.type === "compaction" && block.signature && index > 0)
      throw new SimulatedApiError(`${path}: a signed compaction block must come first.`, { code: "compaction_block_misplaced" });
  }
  throwFirstFault(messages.flatMap(findTurnScopedFaults));
  checkRoles(messages);
  checkToolCalls(listVisibleBlocks(body));
}
