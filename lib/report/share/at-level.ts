import { getOrCreate } from "@/lib/base/maps";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { ModelTable } from "@/lib/model/models";
import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { canQuote, limitDiff, limitRequestDetail } from "./limited-detail";
import { limitFix, limitView } from "./limited-view";

/**
 * Applies a share level. `full` shows everything, `edits` shows short excerpts of what changed, and `structure` shows no log text.
 * Share links, previews, exports, summaries and report files must all hide the same things, so all of them read a session only
 * through the function that `limitToLevel` returns.
 *
 * For example, a finding with the label `The tool "refund" was added` keeps that label and an excerpt of the diff at `edits`.
 * At `structure` it becomes "A tool was added" with no excerpt. At both levels, a query for the transcript is refused.
 *
 * The invariant: below `full`, every answer is rebuilt from an allow-list of its fields. A new field stays private, and a new
 * kind of query does not compile, until someone decides what each level may show of it.
 */

/** Answers the session screen's queries about one session. */
export type Ask = <Query extends SessionQuery>(query: Query) => Promise<SessionAnswers[Query["kind"]]>;

/** Whether a request replays a block. A block's diff against any other request could quote text that is not part of an edit. */
function isReplayedIn(view: SessionView, requestIndex: number, blockIndex: number): boolean {
  const block = view.blocks[blockIndex];
  if (!block || block.conversationIndex !== view.requests[requestIndex]?.conversationIndex) return false;
  return block.runs.some(({ from, to }) => from <= requestIndex && requestIndex <= to);
}

/**
 * A cache fault's diff is between two calls, and its changes are named like edits. So the fault decides whether they are quoted:
 * a clock in a shared prompt is, and two users' questions after a shared prompt are not.
 */
function mayQuoteEdit({ edits, findings }: SessionView, editIndex: number): boolean {
  const cause = findings[edits[editIndex]?.findingIndex ?? -1]?.cause;
  return cause !== undefined && (!isCacheFault(cause) || canQuote(cause, "edits"));
}

type Answer = SessionAnswers[keyof SessionAnswers];

/** Memoizes the views. A report file asks about every block, and each such query needs the view. */
function memoizeViews(ask: Ask): Ask {
  const views = new Map<string | undefined, Promise<Answer>>();
  return ((query: SessionQuery) =>
    query.kind === "view" ? getOrCreate(views, query.target, () => ask(query)) : ask(query)) as Ask;
}

/** Returns null for a query that only the level `full` may make. */
async function answerLimited(ask: Ask, query: SessionQuery, level: LimitedLevel, models: ModelTable): Promise<Answer | null> {
  switch (query.kind) {
    case "view":
      return limitView(await ask(query), level, models);
    case "request":
      return limitRequestDetail(await ask(query));
    case "edit": {
      const edit = await ask(query);
      const mayQuote = level === "edits" && mayQuoteEdit(await ask({ kind: "view", target: query.target }), query.editIndex);
      return { ...limitDiff(edit, mayQuote ? level : "structure"), fix: limitFix(edit.fix) };
    }
    case "block": {
      const view = await ask({ kind: "view", target: query.target });
      const mayQuote = isReplayedIn(view, query.requestIndex, query.blockIndex);
      return limitDiff(await ask(query), mayQuote ? level : "structure");
    }
    case "compare":
    case "transcript":
    case "raw":
    case "repair":
      return null;
  }
}

/** Wraps `ask` so that it shows only what `level` allows. A query that the level forbids throws `refusal`. */
export function limitToLevel(ask: Ask, level: ShareLevel, models: ModelTable, refusal: Error): Ask {
  if (level === "full") return ask;
  const unlimited = memoizeViews(ask);
  return async <Query extends SessionQuery>(query: Query): Promise<SessionAnswers[Query["kind"]]> => {
    const answer = await answerLimited(unlimited, query, level, models);
    if (answer === null) throw refusal;
    return answer as SessionAnswers[Query["kind"]];
  };
}
