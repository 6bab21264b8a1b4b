import { readValueAt } from "@/lib/base/value-table";
import type { OpenSession, SessionReader } from "@/lib/client/session-reader";
import { buildAnswerKey, type ReportFile } from "@/lib/protocol/report-file";
import type { PaneQuery, SessionAnswers, SessionQuery, TranscriptPage } from "@/lib/protocol/session-detail";
import { findRun } from "@/lib/view/timeline/outline";

export interface FiledSession extends SessionReader {
  readView(target: string | null): OpenSession;
}

/** Answers the session screen's queries from the answers stored in a report file. `index` picks one of the file's sessions. */
export function createFileReader({ level, sessions, entries }: ReportFile, index: number): FiledSession {
  const findStored = (query: SessionQuery): unknown => {
    const position = sessions[index]?.[buildAnswerKey(query)];
    return position === undefined ? null : readValueAt(entries, position);
  };
  const readView = (target: string | null): OpenSession => ({
    ...(findStored({ kind: "view", target: target ?? undefined }) as OpenSession),
    level,
  });

  function answer(query: PaneQuery): unknown {
    const found = findStored(query);
    if (query.kind === "transcript" && found) {
      const { total, messages } = found as TranscriptPage;
      return { total, offset: query.offset, messages: messages.slice(query.offset, query.offset + query.limit) };
    }
    if (query.kind !== "block" || found) return found;
    // For a long session, the file compares a block only with the first request of each run, so fall back to that request.
    const run = findRun(readView(query.target ?? null).blocks[query.blockIndex], query.requestIndex);
    return run ? findStored({ ...query, requestIndex: run.from }) : null;
  }

  return {
    key: String(index),
    medium: "file",
    readView,
    view: async (target) => readView(target),
    answer: async <Query extends PaneQuery>(query: Query) => answer(query) as SessionAnswers[Query["kind"]] | null,
  };
}
