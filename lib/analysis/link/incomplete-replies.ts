import { asObject, asString } from "@/lib/base/json";
import { hasCaveat } from "@/lib/log/log";
import type { AssistantTurn } from "../read/history/nodes";
import type { Content, Message, Thinking } from "../read/message";
import type { Reply } from "./reply";

/** Decides whether a reply's first replay may stand in for a logged reply that is known to lack something. */

const isAlwaysLogged = (block: Content | Thinking): boolean =>
  block.kind === "thinking" || block.type === "text" || block.type === "tool_use";

const listBlocks = ({ messages }: AssistantTurn): (Content | Thinking)[] => messages.flatMap(({ blocks }) => blocks);

function serialiseAlwaysLogged(blocks: (Content | Thinking)[]): string {
  return blocks
    .filter(isAlwaysLogged)
    .map((block) => (block.kind === "thinking" ? block.signature : block.hash))
    .join();
}

/**
 * Some tracers log only the text, thinking and tool calls of a reply, but every block of a request. A web search then seems to
 * have been inserted by the client:
 *
 *     logged reply    [thinking] [thinking] [text]
 *     first replay    [thinking] [server_tool_use] [web_search_tool_result] [thinking] [text]
 *
 * If that is the only difference, the first replay is taken for the reply, and later replays are compared with it. This applies
 * to `lossy` records alone, in which no block is valid, so a block that the client really inserted cannot lead to an all-clear.
 */
export function showsOmittedBlocks(replayed: AssistantTurn, { producer, inferred, firstReplay, turn }: Reply): boolean {
  if (!producer || inferred || firstReplay || !hasCaveat(producer.logged, "lossy")) return false;
  const logged = listBlocks(turn);
  const sent = listBlocks(replayed);
  return sent.length > logged.length && serialiseAlwaysLogged(sent) === serialiseAlwaysLogged(logged);
}

/** Without white space, which the canonical form trims from each block and a tracer may put between blocks. */
function listTexts(message: Message | undefined): string[] {
  const texts = (message?.blocks ?? []).filter((block): block is Content => block.kind === "content" && block.type === "text");
  return texts.map((block) => (asString(asObject(block.read()).text) ?? "").replace(/\s/g, ""));
}

/**
 * A sketched reply has one of its texts, or all of them joined. Returns whether the replay lacks that text although it has
 * thinking after its content. That thinking may be signed for the logged text, so the replay must not be taken for its origin.
 */
export function contradictsSketch(replayed: AssistantTurn, { producer }: Reply): boolean {
  const message = replayed.messages.at(-1);
  if (!producer?.reply || !message || !hasCaveat(producer.logged, "sketched_reply")) return false;
  const thinksAfterContent = message.blocks.some(
    (block, index) => block.kind === "thinking" && message.blocks[index - 1]?.kind === "content",
  );
  if (!thinksAfterContent) return false;
  const texts = listTexts(message);
  return listTexts(producer.reply).some((logged) => !texts.includes(logged) && logged !== texts.join(""));
}
