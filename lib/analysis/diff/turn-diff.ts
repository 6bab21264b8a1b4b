import { type AssistantTurn, listContentBack, type PlacedContent } from "../read/history/nodes";
import type { Change } from "./change";
import { diffHistories, diffTurnContent } from "./history-diff";
import { findMisplacedThinking } from "./thinking-diff";

/** Diffs two histories that end in the same assistant turn, and tells changes inside that turn from changes before it. */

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

/** If the messages between two replies are removed, the replies become one turn, although neither was reshaped. */
function joinsEarlierReply(past: PlacedContent | null, oldHashes: string[], [firstHash]: string[]): boolean {
  if (firstHash === undefined || oldHashes.includes(firstHash)) return false;
  // The walk stops early only if the turn's new first content stood somewhere before the turn.
  return listContentBack(past, ({ content }) => content.hash !== firstHash).length < (past?.depth ?? 0);
}

/** Changes inside the last turn get the cause `reply_reshaped` if thinking is misplaced there, or if the reply was `reshaped`. */
export function diffUpToTurn(then: Side, now: Side, reshaped: boolean): Change[] {
  const before = listTurnContent(then);
  const after = listTurnContent(now);
  const pastBefore = before[0] ? before[0].previous : then.end;
  const pastAfter = after[0] ? after[0].previous : now.end;
  const old = listHashes(before);
  const current = listHashes(after);
  if (old.join() === current.join()) return diffHistories(pastBefore, pastAfter);

  const misplaced = findMisplacedThinking(then.turn, now.turn);
  if (misplaced.length > 0) return [...diffHistories(pastBefore, pastAfter), ...misplaced];
  if (!reshaped || joinsEarlierReply(pastBefore, old, current)) return diffHistories(then.end, now.end);
  // The whole turn is compared, because content that only moved past the end of the prefix would look removed.
  const inTurn = diffTurnContent(listWholeTurnContent(then), listWholeTurnContent(now), pastAfter);
  return [...diffHistories(pastBefore, pastAfter), ...inTurn.map((change): Change => ({ ...change, cause: "reply_reshaped" }))];
}
