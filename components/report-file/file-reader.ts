import { valueAt } from "@/lib/base/value-table";
import type { OpenSession, SessionReader } from "@/lib/client/session-reader";
import { answerKey, type ReportFile } from "@/lib/protocol/report-file";
import type { PaneQuery, SessionAnswers, SessionQuery, TranscriptPage } from "@/lib/protocol/session-detail";
import { runAt } from "@/lib/view/timeline/outline";

export interface FiledSession extends SessionReader {
  viewFor(target: string | null): OpenSession;
}

export function fileReader({ level, sessions, entries }: ReportFile, index: number): FiledSession {
  const stored = (query: SessionQuery): unknown => {
    const position = sessions[index]?.[answerKey(query)];
    return position === undefined ? null : valueAt(entries, position);
  };
  const viewFor = (target: string | null): OpenSession => ({
    ...(stored({ kind: "view", target: target ?? undefined }) as OpenSession),
    level,
  });

  function answer(query: PaneQuery): unknown {
    const found = stored(query);
    if (query.kind === "transcript" && found) {
      const { total, messages } = found as TranscriptPage;
      return { total, offset: query.offset, messages: messages.slice(query.offset, query.offset + query.limit) };
    }
    if (query.kind !== "block" || found) return found;
    // A long session's file compares a block only with the request at which its state began.
    const run = runAt(viewFor(query.target ?? null).blocks[query.blockIndex], query.requestIndex);
    return run ? stored({ ...query, requestIndex: run.from }) : null;
  }

  return {
    key: String(index),
    medium: "file",
    viewFor,
    view: async (target) => viewFor(target),
    answer: async <Query extends PaneQuery>(query: Query) => answer(query) as SessionAnswers[Query["kind"]] | null,
  };
}
