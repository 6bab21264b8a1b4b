import { readFile } from "node:fs/promises";
import { resolvePackageFile } from "@/db/package-file";
import { pluck, sumBy } from "@/lib/base/maps";
import { isHarmful, type ShareLevel, STATUSES, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import {
  answerQuery,
  assessHealth,
  describeFindings,
  type Examination,
  examine,
  groupRequests,
  listConversations,
  listGaps,
  listJudgedRecords,
  listRequests,
  replaceMask,
} from "@/lib/engine";
import { listLogLimitations } from "@/lib/import/cannot-prove";
import { toLogGap } from "@/lib/log/gaps";
import type { Log } from "@/lib/log/log";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { SessionQuery } from "@/lib/protocol/session-detail";
import { buildView } from "@/lib/report/build-view";
import { type AttachLeads, createLeadAttacher } from "@/lib/report/file/attach-leads";
import { buildReportFile, TEMPLATE_PATH } from "@/lib/report/file/write-file";
import { type Ask, limitToLevel } from "@/lib/report/share/at-level";
import type { Survey } from "@/lib/report/survey";
import { writePrivateFile } from "../shared/private-file";
import { toSafeLine } from "../shared/terminal";

/** Writes the file of `check --html`. */

/** Each conversation's view takes room in the file before any pane does. A log that is a single part is never cut to this. */
const MAX_CONVERSATIONS = 2000;

/** Maps the key of each request to the status of its conversation. */
function mapConversationStatuses(examination: Examination): Map<string, Status | undefined> {
  const conversations = listConversations(examination);
  return new Map(
    listRequests(examination).map(({ logged, conversationIndex }) => [logged.key, conversations[conversationIndex]?.status]),
  );
}

/** Names the log's cache faults and its advised lifetime. */
function listCacheResults(examination: Examination): string[] {
  const faults = describeFindings(examination).flatMap(({ view: { cause } }) => (isCacheFault(cause) ? cause : []));
  const { advice } = examination.figures.cache;
  return advice ? [...faults, advice.policy] : faults;
}

const countCacheWaste = ({ figures }: Examination): number => figures.rewrittenTokens + figures.missedTokens;

/**
 * Sessions share the prompt cache, so much of its waste shows only in the whole log. The sessions must keep every fault and the
 * advice. If no thinking was harmed, the cache is the whole story, and they must keep all its cost too.
 */
function keepsCacheResults(sessions: Examination[], whole: Examination): boolean {
  const shown = new Set(sessions.flatMap(listCacheResults));
  if (!listCacheResults(whole).every((result) => shown.has(result))) return false;
  return (
    sumBy(sessions, countCacheWaste) >= countCacheWaste(whole) || describeFindings(whole).some(({ view }) => isHarmful(view))
  );
}

/**
 * Divides a log into the sessions that a server would make of it, worst first. Some faults show only across sessions, such as
 * a stub that gives every session the same signature. The file must not look better than the printed result, so the log stays
 * in one piece if dividing it would change a status, hide a doubt or hide what the cache wasted.
 */
function divideIntoSessions(log: Log, whole: Examination): Examination[] {
  const { models, target } = whole;
  const { groups } = groupRequests(log, models);
  if (groups.length < 2) return [whole];

  const logPositions = new Map(log.requests.map((request, index) => [request, index]));
  const conversationIndexes = new Map(listRequests(whole).map(({ logged, conversationIndex }) => [logged, conversationIndex]));
  const sessions = groups.map((group) => {
    const requests = group.toSorted((a, b) => (logPositions.get(a) ?? 0) - (logPositions.get(b) ?? 0));
    const conversations = [...new Set(group.flatMap((request) => conversationIndexes.get(request) ?? []))];
    const gaps = listGaps(whole, conversations).map((gap) => toLogGap(gap));
    // Each session gets the whole log's mask, because what one session redacts is a secret in the others too.
    const examination = replaceMask(examine({ content: log.content, requests, gaps }, { models, target }), whole.mask());
    return { examination, ...assessHealth(examination) };
  });

  const expectedStatuses = mapConversationStatuses(whole);
  const keepsStatuses = sessions.every(({ examination }) =>
    [...mapConversationStatuses(examination)].every(([key, status]) => expectedStatuses.get(key) === status),
  );
  const shownDoubts = new Set(sessions.flatMap(({ doubts }) => pluck(doubts, "reason")));
  const keepsDoubts = assessHealth(whole).doubts.every(({ reason }) => shownDoubts.has(reason));
  if (!keepsStatuses || !keepsDoubts || !keepsCacheResults(pluck(sessions, "examination"), whole)) return [whole];
  sessions.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
  return pluck(sessions, "examination");
}

/** Answers the session screen's queries from an examination, as the server does from its database. */
function createAsk(session: Examination, attachLeads: AttachLeads): Ask {
  return (async (query: SessionQuery) => {
    const examination = query.target ? session : session.asLogged();
    return query.kind === "view"
      ? attachLeads(buildView(examination, listLogLimitations(listJudgedRecords(examination))), examination)
      : answerQuery(examination, query);
  }) as Ask;
}

export async function writeHtml(path: string, level: ShareLevel, survey: Survey): Promise<void> {
  const { log, examination } = survey.examineWorst(MAX_CONVERSATIONS);
  const { models, target } = examination;
  const leftOut = survey.tally.conversations - listConversations(examination).length;
  const refusal = new Error("the report file asked for more than its level shows.");
  const { findings } = survey.report;
  const attachLeads = createLeadAttacher(findings, examination);
  const asks = divideIntoSessions(log, examination).map((session) =>
    limitToLevel(createAsk(session, attachLeads), level, models, refusal),
  );
  const template = await readFile(resolvePackageFile(TEMPLATE_PATH), "utf8");
  const html = await buildReportFile(asks, {
    template,
    level,
    target,
    problems: survey.report.problems.length,
    leftOut,
  });
  await writePrivateFile(path, html).catch((error: Error) => {
    throw new Error(`the report could not be written: ${toSafeLine(error.message)}`);
  });
  const extent = leftOut > 0 ? ` It holds the worst conversations, and leaves out ${formatCount(leftOut, "other")}.` : "";
  const quotesCode = level !== "structure" && findings.some(({ sources = [] }) => sources.length > 0);
  console.error(toSafeLine(`Wrote ${path} at the ${level} level${quotesCode ? ", with lines of your code" : ""}.${extent}`));
}
