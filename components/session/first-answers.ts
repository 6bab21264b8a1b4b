import type { SessionPlace } from "@/lib/client/session-place";
import { askedOf, type OpenSession, pathOf, SESSION_KEYS, type SessionSource, targetIn } from "@/lib/client/session-reader";
import type { PaneQuery } from "@/lib/protocol/session-detail";
import { resolveAddress } from "@/lib/view/timeline/address";
import { outlineOf } from "@/lib/view/timeline/outline";

/** How a page's server reads the session. */
interface Reading {
  view(target?: string): Promise<OpenSession>;
  /** Takes the query as JSON, as its route does. */
  answer(q: string): Promise<unknown>;
  keep<Data>(queryKey: readonly unknown[], data: Promise<Data>): Promise<Data>;
}

/** What the pane under the timeline asks for at this address. */
function paneQueries(session: OpenSession, place: SessionPlace): PaneQuery[] {
  if (place.tab !== "timeline") return [];
  const { requestIndex, editIndex, blockIndex } = resolveAddress(outlineOf(session), place);
  const queries: PaneQuery[] = [{ kind: "request", requestIndex }];
  if (editIndex !== null) queries.push({ kind: "edit", editIndex });
  if (blockIndex !== null) queries.push({ kind: "block", blockIndex, requestIndex });
  return queries;
}

/** Loads all that `Workbench` needs to draw the answer: the headline, the timeline, the diff and the fix. */
export async function loadFirstAnswers(
  source: SessionSource,
  place: SessionPlace,
  { view, answer, keep }: Reading,
): Promise<void> {
  const key = pathOf(source);
  const logged = await keep(SESSION_KEYS.logged(key), view());
  const target = targetIn(logged, place.target);
  const session = target ? await keep(SESSION_KEYS.target(key, logged, target), view(target)) : logged;
  for (const query of paneQueries(session, place)) {
    const answered = answer(JSON.stringify(askedOf(session, query))).then((own) => ({ answer: own }));
    await keep(SESSION_KEYS.answer(key, session, query), answered);
  }
}
