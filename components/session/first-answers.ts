import type { SessionPlace } from "@/lib/client/session-place";
import {
  addTarget,
  buildSessionPath,
  findTarget,
  type OpenSession,
  SESSION_KEYS,
  type SessionSource,
} from "@/lib/client/session-reader";
import type { PaneQuery } from "@/lib/protocol/session-detail";
import { resolveAddress } from "@/lib/view/timeline/address";
import { buildOutline } from "@/lib/view/timeline/outline";

/** The server functions that read a session during server rendering. */
interface ServerSource {
  view(target?: string): Promise<OpenSession>;
  /** Takes the query as JSON text, like the `/query` route. */
  answer(q: string): Promise<unknown>;
  /** Puts the data into the React Query cache that is sent with the page. */
  keep<Data>(queryKey: readonly unknown[], data: Promise<Data>): Promise<Data>;
}

/** Lists the queries that the pane under the timeline will make at this URL. */
function listPaneQueries(session: OpenSession, place: SessionPlace): PaneQuery[] {
  if (place.tab !== "timeline") return [];
  const { requestIndex, editIndex, blockIndex } = resolveAddress(buildOutline(session), place);
  const queries: PaneQuery[] = [{ kind: "request", requestIndex }];
  if (editIndex !== null) queries.push({ kind: "edit", editIndex });
  if (blockIndex !== null) queries.push({ kind: "block", blockIndex, requestIndex });
  return queries;
}

/** Prefetches what `Workbench` needs for a complete first render: the headline, the timeline, the diff and the fix. */
export async function loadFirstAnswers(
  source: SessionSource,
  place: SessionPlace,
  { view, answer, keep }: ServerSource,
): Promise<void> {
  const key = buildSessionPath(source);
  const logged = await keep(SESSION_KEYS.logged(key), view());
  const target = findTarget(logged, place.target);
  const session = target ? await keep(SESSION_KEYS.target(key, logged, target), view(target)) : logged;
  for (const query of listPaneQueries(session, place)) {
    const answered = answer(JSON.stringify(addTarget(session, query))).then((data) => ({ answer: data }));
    await keep(SESSION_KEYS.answer(key, session, query), answered);
  }
}
