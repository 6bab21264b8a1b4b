import { type AssistantTurn, listContentBack, type PlacedContent } from "../read/history";
import type { Change } from "./change";
import { diffTurnContent, historyChanges } from "./history-diff";
import { misplacedThinking } from "./thinking-diff";

/** Two histories that end in the same assistant turn: what changed in that turn is told apart from what changed before it. */

interface Side {
  turn: AssistantTurn;
  end: PlacedContent | null;
}

function listTurnContent({ turn, end }: Side): PlacedContent[] {
  return listContentBack(
    end,
    ({ content, messageIndex }) => content.role === "assistant" && !content.compaction && messageIndex >= turn.from.length,
  );
}

const listHashes = (contents: PlacedContent[]): string[] => contents.map(({ content }) => content.hash);
const listWholeTurnContent = ({ turn }: Side): PlacedContent[] => listTurnContent({ turn, end: turn.end });

/** With what stood between them gone, two replies are one turn. Neither was reshaped. */
function joinsEarlierReply(past: PlacedContent | null, own: string[], [first]: string[]): boolean {
  if (first === undefined || own.includes(first)) return false;
  return listContentBack(past, ({ content }) => content.hash !== first).length < (past?.depth ?? 0);
}

export function diffUpToTurn(then: Side, now: Side, reshaped: boolean): Change[] {
  const [before, after] = [listTurnContent(then), listTurnContent(now)];
  const [pastBefore, pastAfter] = [before[0] ? before[0].previous : then.end, after[0] ? after[0].previous : now.end];
  const [old, current] = [listHashes(before), listHashes(after)];
  if (old.join() === current.join()) return historyChanges(pastBefore, pastAfter);

  const misplaced = misplacedThinking(then.turn, now.turn);
  if (misplaced.length > 0) return [...historyChanges(pastBefore, pastAfter), ...misplaced];
  if (!reshaped || joinsEarlierReply(pastBefore, old, current)) return historyChanges(then.end, now.end);
  // The whole turn is compared, as a block that only moved past the point would look removed.
  const own = diffTurnContent(listWholeTurnContent(then), listWholeTurnContent(now), pastAfter);
  return [...historyChanges(pastBefore, pastAfter), ...own.map((change): Change => ({ ...change, cause: "reply_reshaped" }))];
}
