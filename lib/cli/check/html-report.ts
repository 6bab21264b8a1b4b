import { readFile } from "node:fs/promises";
import { packageFile } from "@/db/package-file";
import { pluck } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import { type Examination, examine, groupRequests, healthOf, judgedRecords, statusOf, withMask } from "@/lib/engine";
import { cannotProve } from "@/lib/import/cannot-prove";
import { toLogGap } from "@/lib/log/gaps";
import type { Log } from "@/lib/log/log";
import { type ShareLevel, STATUSES, type Status } from "@/lib/model/vocabulary";
import type { SessionQuery } from "@/lib/protocol/session-detail";
import { answerQuery } from "@/lib/report/answer-query";
import { buildView } from "@/lib/report/build-view";
import { reportFile, TEMPLATE_PATH } from "@/lib/report/file/write-file";
import { type Ask, atLevel } from "@/lib/report/share/at-level";
import type { Survey } from "@/lib/report/survey";
import { writePrivateFile } from "../shared/private-file";
import { safeLine } from "../shared/terminal";

/** What `check --html` writes. */

/** Each takes its share of the file before any pane does. A log of up to 5,000 requests is never cut. */
const MAX_CONVERSATIONS = 2000;

const statusesIn = (examination: Examination): [string, Status][] =>
  examination.conversations.flatMap((conversation) => {
    const status = statusOf(conversation, examination);
    return conversation.requests.map(({ exchange }): [string, Status] => [exchange.logged.key, status]);
  });

/**
 * The sessions that a server would make of the log, worst first. Some things show only across sessions, such as a signature
 * that a stub gives to each. The file must not be kinder than the check, so such a log stays in one piece.
 */
function sessionsOf(log: Log, whole: Examination): Examination[] {
  const { models, target } = whole;
  const { groups } = groupRequests(log, models);
  if (groups.length < 2) return [whole];
  const arrivals = new Map(log.requests.map((request, index) => [request, index]));
  const conversationOf = new Map(whole.requests.map(({ exchange, conversation }) => [exchange.logged, conversation]));
  const expected = new Map(statusesIn(whole));
  const sessions = groups.map((group) => {
    const requests = group.toSorted((a, b) => (arrivals.get(a) ?? 0) - (arrivals.get(b) ?? 0));
    const conversations = [...new Set(group.flatMap((request) => conversationOf.get(request) ?? []))];
    const gaps = whole.gaps.fallingOn(conversations).map((gap) => toLogGap(gap));
    // What one session redacts is a secret in the others too.
    const judged = withMask(examine({ content: log.content, requests, gaps }, { models, target }), whole.mask());
    return { judged, ...healthOf(judged), agrees: statusesIn(judged).every(([key, status]) => expected.get(key) === status) };
  });
  const shown = new Set(sessions.flatMap(({ doubts }) => pluck(doubts, "reason")));
  const showsAll = sessions.every(({ agrees }) => agrees) && healthOf(whole).doubts.every(({ reason }) => shown.has(reason));
  if (!showsAll) return [whole];
  sessions.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
  return pluck(sessions, "judged");
}

function askerOf(judged: Examination): Ask {
  return (async (query: SessionQuery) => {
    const examination = query.target ? judged : judged.asLogged();
    return query.kind === "view"
      ? buildView(examination, cannotProve(judgedRecords(examination)))
      : answerQuery(examination, query);
  }) as Ask;
}

export async function writeHtml(path: string, level: ShareLevel, survey: Survey): Promise<void> {
  const { log, examination: whole } = survey.examineWorst(MAX_CONVERSATIONS);
  const leftOut = survey.tally.conversations - whole.conversations.length;
  const refusal = new Error("the report file asked for more than its level shows.");
  const asks = sessionsOf(log, whole).map((session) => atLevel(askerOf(session), level, whole.models, refusal));
  const template = await readFile(packageFile(TEMPLATE_PATH), "utf8");
  const html = await reportFile(asks, {
    template,
    level,
    target: whole.target,
    problems: survey.report.problems.length,
    leftOut,
  });
  await writePrivateFile(path, html).catch((error: Error) => {
    throw new Error(`the report could not be written: ${safeLine(error.message)}`);
  });
  const extent = leftOut > 0 ? ` It holds the worst conversations, and leaves out ${counted(leftOut, "other")}.` : "";
  console.error(safeLine(`Wrote ${path} at the ${level} level.${extent}`));
}
