import { areFromDifferentLoggers, type LoggedRequest, type LoggingPoint } from "@/lib/log/log";
import { type AnswerTraitReader, areContradictory } from "./answer-traits";

/**
 * Decides whether two records are copies of one call to the API.
 *
 * Problem: one call is often logged several times, in overlapping files, in a log that is uploaded again, or once without its
 * reply and once with it. Yet two calls can also look alike, as when a test runs twice. A copy that is kept doubles the cost
 * figures, and a second call that is discarded may be the one that failed.
 *
 * The work has two steps. First the caller finds candidates by their keys, which `lib/log/request-keys.ts` explains: `key` (the
 * body and the response's id), `openKey` (the request alone, which finds a copy that lacks its reply), and twins (different calls
 * with one key). Then `isDuplicate` compares what the two records show of the answer. `merge.ts` does this within one import,
 * and `lib/server/imports/matches.ts` between an import and the database.
 *
 * Example: a.jsonl and b.jsonl both start with the request "Hi", with no time and no response, so the two have one key. The next
 * request in a.jsonl replays a reply with the signature S1. If the next in b.jsonl replays S2, the two are different calls and
 * become twins. If it replays S1, or b.jsonl ends there, they are one call.
 *
 * Invariant: only a contradiction separates two candidates. A detail that one logger left out never does.
 */

/** A record, and the requests logged around it, which may replay the reply that it got. */
export interface RequestInFile {
  request: LoggedRequest;
  file: LoggedRequest[];
}

/** What is known of a record before its content is loaded. */
type RecordOutline = LoggingPoint & Pick<LoggedRequest, "response">;

/** The part of `isDuplicate` that needs no content. Returns null where the answers have to be read and compared. */
export function isDuplicateByOutline(a: RecordOutline, b: RecordOutline): boolean | null {
  if (areFromDifferentLoggers(a, b)) return false;
  if (!a.response || !b.response) return null;
  return a.response.body === b.response.body && a.response.status === b.response.status ? true : null;
}

/** Whether two records with matching keys are of one call. */
export function isDuplicate(a: RequestInFile, b: RequestInFile, traits: AnswerTraitReader): boolean {
  const byOutline = isDuplicateByOutline(a.request, b.request);
  if (byOutline !== null) return byOutline;
  if (a.request.response && b.request.response)
    return !areContradictory(traits.readResponse(a.request), traits.readResponse(b.request));
  // Within a file, separate sendings have separate keys. So this is one sending, logged before and after its reply.
  if (a.file === b.file) return true;
  return !areContradictory(traits.readWithReplays(a.request, a.file), traits.readWithReplays(b.request, b.file));
}
