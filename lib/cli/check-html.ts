import { readFile, writeFile } from "node:fs/promises";
import { packageFile } from "@/db/package-file";
import { type Examination, examine, groupRequests, judgedRecords, statusOf, worstStatus } from "@/lib/engine";
import { cannotProve } from "@/lib/import/cannot-prove";
import type { ImportedLog, LoggedRequest } from "@/lib/model/log";
import { type ShareLevel, STATUSES, type Status } from "@/lib/model/vocabulary";
import { answerQuery } from "@/lib/report/answer-query";
import { buildView } from "@/lib/report/build-view";
import { reportFile, TEMPLATE_PATH } from "@/lib/report/file/write-file";
import type { SessionQuery } from "@/lib/report/session-detail";
import { type Ask, atLevel } from "@/lib/report/share/at-level";
import { safeLine } from "./terminal";

/** What `check --html` writes. */

interface Session {
  requests: LoggedRequest[];
  /** For the target, where there is one. */
  judged: Examination;
}

const statusesIn = (examination: Examination): [string, Status][] =>
  examination.conversations.flatMap((conversation) => {
    const status = statusOf(conversation, examination);
    return conversation.requests.map(({ exchange }): [string, Status] => [exchange.logged.key, status]);
  });

/**
 * The sessions that a server would make of the log, worst first. Some things show only across sessions, such as a signature
 * that a stub gives to each. The file must not be kinder than the check, so such a log stays in one piece.
 */
function sessionsOf(log: ImportedLog, whole: Examination): Session[] {
  const { models, target } = whole;
  const { groups } = groupRequests(log, models);
  const inOnePiece = [{ requests: log.requests, judged: whole }];
  if (groups.length < 2) return inOnePiece;
  const arrivals = new Map(log.requests.map((request, index) => [request, index]));
  const expected = new Map(statusesIn(whole));
  const sessions = groups.map((group) => {
    const requests = group.toSorted((a, b) => (arrivals.get(a) ?? 0) - (arrivals.get(b) ?? 0));
    const judged = examine({ content: log.content, requests }, { models, target });
    const statuses = statusesIn(judged);
    const rank = STATUSES.indexOf(worstStatus(statuses.map(([, status]) => status)));
    return { requests, judged, rank, agrees: statuses.every(([key, status]) => expected.get(key) === status) };
  });
  return sessions.every(({ agrees }) => agrees) ? sessions.sort((a, b) => a.rank - b.rank) : inOnePiece;
}

function askerOf({ requests, judged }: Session): Ask {
  const { content, models, target } = judged;
  const logged = target === null ? judged : examine({ content, requests }, { models });
  return (async (query: SessionQuery) => {
    const examination = query.target ? judged : logged;
    return query.kind === "view"
      ? buildView(examination, cannotProve(judgedRecords(examination)))
      : answerQuery(examination, query);
  }) as Ask;
}

export async function writeHtml(path: string, level: ShareLevel, log: ImportedLog, whole: Examination): Promise<void> {
  const refusal = new Error("the report file asked for more than its level shows.");
  const asks = sessionsOf(log, whole).map((session) => atLevel(askerOf(session), level, whole.models, refusal));
  const template = await readFile(packageFile(TEMPLATE_PATH), "utf8");
  const html = await reportFile(asks, { template, level, target: whole.target, problems: log.problems.length });
  await writeFile(path, html).catch((error: Error) => {
    throw new Error(`the report could not be written: ${safeLine(error.message)}`);
  });
  console.error(safeLine(`Wrote ${path} at the ${level} level.`));
}
