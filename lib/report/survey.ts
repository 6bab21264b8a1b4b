import { groupBy, parentsFirst, pick, pluck } from "@/lib/base/maps";
import {
  type DescribedFinding,
  describeFinding,
  type Examination,
  judgeHealth,
  type LogParts,
  priceConversations,
  rankFindings,
  type SecretMask,
  urgencyOf,
  type Viewing,
} from "@/lib/engine";
import type { ImportedLog, Log, LoggedRequest, MarkedRequest } from "@/lib/log/log";
import { STATUSES } from "@/lib/model/vocabulary";
import type { Cause, Health } from "@/lib/protocol/results";
import type { Framework } from "@/lib/recipes/frameworks";
import { explainAccount } from "./enforcement";
import type { Report, ReportedFinding } from "./json-report";
import { type PartConversation, type PartReport, reportPart } from "./part-report";
import { addTallies, isAllSimulated, type Tally } from "@/lib/examination/facts/totals";

/**
 * The result of checking a log of any size. It is put together from the reports of the log's parts, and its report equals the
 * one that `buildReport` gives for the whole log. So lists are sorted as one examination has them, and costs are summed anew.
 */
export interface Survey {
  report: Report;
  tally: Tally;
  /** The report has passed through it already. */
  mask: SecretMask;
  /** With these causes excused. */
  healthOf(excused?: Cause[]): Health;
  /** The record on which each call is judged. */
  judgedRecords(): MarkedRequest[];
  /** For one of the report's findings. It examines that finding's part again. */
  lookInto(finding: ReportedFinding): { described: DescribedFinding; examination: Examination };
  /** Examines so many conversations at once: an example of each kind of finding, and then the worst. It always masks secrets. */
  examineWorst(count: number): { log: Log; examination: Examination };
  /** Examines all conversations at once. Throws `LimitError` for a log that is too large. */
  examineWhole(): Examination;
}

export interface SurveyOptions extends Viewing {
  blocks: boolean;
  framework?: Framework;
}

/** Gives each call's place in order of time, with no request before its parent. */
function findTimeOrder(calls: PartReport["calls"], inOrder: LoggedRequest[] | null): (request: LoggedRequest) => number {
  const parents = new Map(calls.map(({ logged, parent }) => [logged, parent]));
  const ordered = inOrder ? parentsFirst(inOrder, (request) => parents.get(request)) : pluck(calls, "logged");
  const places = new Map(ordered.map((request, place) => [request, place]));
  return (request) => places.get(request) ?? 0;
}

function mergeSituations([first, ...others]: PartReport[]): Report["situations"] {
  return (first?.situations ?? []).map((situation, index) => ({
    ...situation,
    covered: situation.covered || others.some(({ situations }) => situations[index]?.covered),
  }));
}

function reportParts(log: ImportedLog, parts: LogParts, { target, showSecrets, ...options }: SurveyOptions): PartReport[] {
  const placements = groupBy(log.placements, ({ key }) => key);
  const placementsOf = ({ key }: LoggedRequest): ImportedLog["placements"] => placements.get(key) ?? [];
  return parts.readEach({ target, showSecrets }, (examination) => reportPart(examination, { placementsOf, ...options }));
}

function mergeReports(
  log: ImportedLog,
  parts: PartReport[],
  { inOrder, target, mask }: { inOrder: LoggedRequest[] | null; target: string | null; mask: SecretMask },
): Pick<Survey, "report" | "tally" | "healthOf"> {
  const placeOf = findTimeOrder(
    parts.flatMap(({ calls }) => calls),
    inOrder,
  );
  const conversations = parts.flatMap((part) => part.conversations).sort((a, b) => placeOf(a.first) - placeOf(b.first));
  const urgency = ({ stuck, severity }: ReportedFinding): number => urgencyOf(stuck, severity);
  const findings = parts
    .flatMap((part) => part.findings)
    .sort((a, b) => urgency(a.reported) - urgency(b.reported) || placeOf(a.at) - placeOf(b.at));
  const { figures, charges } = priceConversations(conversations);
  for (const [finding, own] of charges) Object.assign(finding, own);
  const requests = new Map(parts.flatMap((part) => part.requests).map(({ placement, reported }) => [placement, reported]));

  const healthOf = judgeHealth.bind(null, pluck(conversations, "standing"), log.gaps);
  const { status, doubts } = healthOf();
  const tally = pluck(parts, "tally").reduce(addTallies);
  const signs = {
    enforced: parts.some(({ account }) => account.enforced),
    letThrough: parts.some(({ account }) => account.letThrough),
  };
  const report: Report = {
    version: 1,
    status,
    ...mask.answer({ doubts: doubts.map((doubt) => pick(doubt, "reason", "message")), target, problems: log.problems }),
    requests: log.placements.flatMap((placement) => requests.get(placement) ?? []),
    conversations: pluck(conversations, "reported"),
    findings: pluck(findings, "reported"),
    cost: mask.answer(figures),
    account: explainAccount(signs, isAllSimulated(tally)),
    situations: mergeSituations(parts),
  };
  return { report, tally, healthOf };
}

/** The first request of each conversation. */
function listWorstFirst(parts: PartReport[]): LoggedRequest[] {
  const conversations = parts.flatMap((part) => part.conversations);
  const findings = parts.flatMap((part) => pluck(part.findings, "reported"));
  const alike = groupBy(findings, ({ severity, cause, kind }) => `${severity} ${cause} ${kind}`);
  const examples = new Set([...alike.values()].map(([first]) => first?.conversation));
  const rank = ({ reported: { id, status } }: PartConversation): number => (examples.has(id) ? -1 : STATUSES.indexOf(status));
  return pluck(
    conversations.sort((a, b) => rank(a) - rank(b)),
    "first",
  );
}

export function surveyLog(log: ImportedLog, parts: LogParts, options: SurveyOptions): Survey {
  const { target } = options;
  const reports = reportParts(log, parts, options);
  const mask = parts.maskFor(options);
  return {
    ...mergeReports(log, reports, { inOrder: parts.inOrder, target, mask }),
    mask,
    judgedRecords: () => reports.flatMap(({ calls }) => calls.map(({ logged, synthetic }) => ({ synthetic, ...logged }))),
    examineWorst: (count) => parts.examineAround(listWorstFirst(reports).slice(0, count), target),
    examineWhole: () => parts.examineWhole(options),
    lookInto(finding) {
      const isSought = ({ reported }: PartReport["findings"][number]): boolean => reported === finding;
      const index = reports.findIndex(({ findings }) => findings.some(isSought));
      const examination = parts.examine(index, options);
      const ranked = rankFindings(examination)[reports[index]?.findings.findIndex(isSought) ?? -1];
      if (!ranked) throw new Error("The finding is not one of this survey's.");
      return { described: describeFinding(ranked, examination), examination };
    },
  };
}
