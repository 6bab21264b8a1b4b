import { remembered } from "@/lib/base/maps";
import type { ModelTable } from "@/lib/model/models";
import type { ShareLevel } from "@/lib/model/vocabulary";
import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { limitedComparison, limitedRequest } from "./limited-detail";
import { limitedFix, limitedView } from "./limited-view";

/** Answers the queries about one session. */
export type Ask = <Query extends SessionQuery>(query: Query) => Promise<SessionAnswers[Query["kind"]]>;

/** Against a request that does not replay it, a block's comparison would be a free one. */
function replays(view: SessionView, requestIndex: number, blockIndex: number): boolean {
  const block = view.blocks[blockIndex];
  if (!block || block.conversationIndex !== view.requests[requestIndex]?.conversationIndex) return false;
  return block.runs.some(({ from, to }) => from <= requestIndex && requestIndex <= to);
}

type Answer = SessionAnswers[keyof SessionAnswers];

/** A report file asks about every block, and each such question needs the view. */
function withViewsKept(ask: Ask): Ask {
  const views = new Map<string | undefined, Promise<Answer>>();
  return ((query: SessionQuery) =>
    query.kind === "view" ? remembered(views, query.target, () => ask(query)) : ask(query)) as Ask;
}

async function limitedAnswer(ask: Ask, query: SessionQuery, level: LimitedLevel, models: ModelTable): Promise<Answer | null> {
  switch (query.kind) {
    case "view":
      return limitedView(await ask(query), level, models);
    case "request":
      return limitedRequest(await ask(query));
    case "edit": {
      const edit = await ask(query);
      return { ...limitedComparison(edit, level), fix: limitedFix(edit.fix) };
    }
    case "block": {
      const replayed = replays(await ask({ kind: "view", target: query.target }), query.requestIndex, query.blockIndex);
      return limitedComparison(await ask(query), replayed ? level : "structure");
    }
    case "compare":
    case "transcript":
    case "raw":
    case "repair":
      return null;
  }
}

/**
 * The one place where a level is applied. Links, previews, exports, summaries and report files all read a session through what it returns.
 * A query that the level forbids throws `refusal`.
 */
export function atLevel(ask: Ask, level: ShareLevel, models: ModelTable, refusal: Error): Ask {
  if (level === "full") return ask;
  const unlimited = withViewsKept(ask);
  return async <Query extends SessionQuery>(query: Query): Promise<SessionAnswers[Query["kind"]]> => {
    const answer = await limitedAnswer(unlimited, query, level, models);
    if (answer === null) throw refusal;
    return answer as SessionAnswers[Query["kind"]];
  };
}
