import { groupBy, pluck, sortParentsFirst } from "@/lib/base/maps";
import { STATUSES } from "@/lib/base/vocabulary";
import { type CostFigures, NO_CHARGES } from "@/lib/cost/figures";
import {
  addTallies,
  decideHealth,
  describeFindingAt,
  type Examination,
  type FindingDetail,
  inspectFinding,
  type LogParts,
  priceDetachedMeters,
  rankUrgency,
  type SecretMask,
  type Tally,
  type ViewOptions,
} from "@/lib/engine";
import type { ImportedLog, Log, LoggedRequest, MarkedRequest, Placement } from "@/lib/log/log";
import type { Health } from "@/lib/protocol/results";
import type { Framework } from "@/lib/recipes/frameworks";
import { DEFAULT_GATE, decideGate, type Gate } from "./gate";
import { assembleReport, type ReportLists } from "./json-report";
import { type PartConversation, type PartReport, type PartReportOptions, reportCacheFault, reportPart } from "./part-report";
import type { Report, ReportedFinding } from "./report-types";

/**
 * Checks a log of any size. A large log does not fit in memory as one examination, so `LogParts` examines it in parts,
 * `reportPart` keeps a small report of each, and this file merges those reports. A small log is simply one part.
 *
 * Merging is more than concatenation. If part 1 has a `loss` at 10:00 and part 2 has a `break` at 10:05, the break must be listed
 * first. And costs are rounded so that a table's rows add up to its total, so they are summed again from each request's tokens.
 * All parts share one prompt cache, so it is replayed only then, and its faults are added to the findings.
 *
 * The invariant: after `omitRepeats`, the merged report equals what `buildReport` gives for one examination of the whole log.
 * `test/unit/engine/parts.test.ts` holds that with the smallest possible parts.
 */

/** The result of checking a log: its report, and ways to look more closely. */
export interface Survey {
  /** Every finding is whole. Pass the report through `omitRepeats` before handing it out. */
  report: Report;
  tally: Tally;
  /** Use it on anything else that is printed. The report is masked already. */
  mask: SecretMask;
  /** Returns the log's status and doubts. With `excuseAllowed`, it ignores the findings that are `allowed`. */
  assessHealth(options?: { excuseAllowed: boolean }): Health;
  /** Returns the details of an entry of `report.findings`. It examines that finding's part again. */
  inspect(finding: ReportedFinding): FindingDetail;
  /** Examines up to `count` conversations together: an example of each kind of finding, then the worst. It always masks secrets. */
  examineWorst(count: number): { log: Log; examination: Examination };
  /** Examines all conversations together. Throws `LimitError` if the log is too large for that. */
  examineWhole(): Examination;
}

export interface SurveyOptions extends ViewOptions {
  blocks: boolean;
  framework?: Framework;
  gate?: Gate;
}

function toPartOptions(log: ImportedLog, parts: LogParts, { blocks, framework, gate }: SurveyOptions): PartReportOptions {
  const placementsByKey = groupBy(log.placements, ({ key }) => key);
  const findPlacements = ({ key }: LoggedRequest): Placement[] => placementsByKey.get(key) ?? [];
  return { findPlacements, blocks, framework, allow: gate?.allow, isWholeLog: parts.count === 1 };
}

/** Returns a lookup for the index that each request would have in one examination: by time, but never before its parent. */
function createPositionLookup(reports: PartReport[], inOrder: LoggedRequest[] | null): (request: LoggedRequest) => number {
  const calls = reports.flatMap((report) => report.calls);
  const parents = new Map(calls.map(({ logged, parent }) => [logged, parent]));
  const ordered = inOrder ? sortParentsFirst(inOrder, (request) => parents.get(request)) : pluck(calls, "logged");
  const positions = new Map(ordered.map((request, position) => [request, position]));
  return (request) => positions.get(request) ?? 0;
}

/** A situation is covered if any part covers it. Every part lists the same situations in the same order. */
function mergeSituations([first, ...others]: PartReport[]): Report["situations"] {
  return (first?.situations ?? []).map((situation, index) => ({
    ...situation,
    covered: situation.covered || others.some(({ situations }) => situations[index]?.covered),
  }));
}

function listJudgedRecords(reports: PartReport[]): MarkedRequest[] {
  return reports.flatMap(({ calls }) => calls.map(({ logged, synthetic }) => ({ synthetic, ...logged })));
}

/** A finding, and the way back to an examination that has it. */
interface LocatedFinding {
  reported: ReportedFinding;
  firstRequest: LoggedRequest;
  /** The finding's index among those of the examination. */
  index: number;
  examine(): Examination;
}

interface PricedParts {
  conversations: PartConversation[];
  findings: LocatedFinding[];
  cost: Omit<CostFigures, "formulas">;
}

/** Prices the parts together, which sets their findings' charges and finds the faults of the cache. It also puts them in order. */
function priceParts(parts: LogParts, reports: PartReport[], view: ViewOptions, partOptions: PartReportOptions): PricedParts {
  const getPosition = createPositionLookup(reports, parts.inOrder);
  const conversations = reports
    .flatMap((report) => report.conversations)
    .sort((a, b) => getPosition(a.firstRequest) - getPosition(b.firstRequest));
  const findings = reports.flatMap((report, partIndex) => {
    const examine = parts.examine.bind(parts, partIndex, view);
    return report.findings.map((finding, index): LocatedFinding => ({ index, examine, ...finding }));
  });

  let cost = reports[0]?.cost;
  if (!cost) {
    const { figures, charges, cache } = priceDetachedMeters(conversations, getPosition);
    cost = figures;
    for (const { reported } of findings) Object.assign(reported, charges.get(reported) ?? NO_CHARGES);
    for (const fault of cache.faults) {
      const examine = parts.examineWithFault.bind(parts, fault, charges.get(fault) ?? NO_CHARGES, view);
      findings.push({ examine, ...reportCacheFault(examine(), partOptions) });
    }
  }
  const getUrgency = ({ stuck, severity }: ReportedFinding): number => rankUrgency(stuck, severity);
  findings.sort(
    (a, b) => getUrgency(a.reported) - getUrgency(b.reported) || getPosition(a.firstRequest) - getPosition(b.firstRequest),
  );
  return { conversations, findings, cost };
}

function mergeReports(
  log: ImportedLog,
  reports: PartReport[],
  { conversations, findings, cost }: PricedParts,
  { target, mask, gate }: { target: string | null; mask: SecretMask; gate: Gate },
): Pick<Survey, "report" | "tally" | "assessHealth"> {
  const requests = new Map(reports.flatMap((report) => report.requests).map(({ placement, reported }) => [placement, reported]));
  const lists: ReportLists = {
    requests: log.placements.flatMap((placement) => requests.get(placement) ?? []),
    conversations: pluck(conversations, "reported"),
    findings: pluck(findings, "reported"),
    situations: mergeSituations(reports),
  };
  // Unlike a closure, a bound function does not keep the maps above in memory.
  const assessHealth = decideHealth.bind(null, pluck(conversations, "health"), log.gaps);
  const tally = pluck(reports, "tally").reduce(addTallies);
  const accountSigns = {
    enforced: reports.some((report) => report.accountSigns.enforced),
    letThrough: reports.some((report) => report.accountSigns.letThrough),
  };
  const totals = {
    health: assessHealth(),
    gate: decideGate(lists.findings, assessHealth({ excuseAllowed: true }).status, gate),
    records: listJudgedRecords(reports),
    target,
    problems: log.problems,
    cost,
    accountSigns,
    tally,
  };
  return { report: assembleReport(lists, totals, mask), tally, assessHealth };
}

/** Lists the first request of each conversation: one example of each kind of finding, then the others from worst to best. */
function listWorstFirst(reports: PartReport[], findings: ReportedFinding[]): LoggedRequest[] {
  const findingsByKind = groupBy(findings, ({ severity, cause, kind }) => `${severity} ${cause} ${kind}`);
  const exampleIds = new Set([...findingsByKind.values()].map(([first]) => first?.conversation));
  const rank = ({ reported: { id, status } }: PartConversation): number => (exampleIds.has(id) ? -1 : STATUSES.indexOf(status));
  const conversations = reports.flatMap((report) => report.conversations).sort((a, b) => rank(a) - rank(b));
  return pluck(conversations, "firstRequest");
}

export function surveyLog(log: ImportedLog, parts: LogParts, options: SurveyOptions): Survey {
  const { target, showSecrets, gate = DEFAULT_GATE } = options;
  const view = { target, showSecrets };
  const partOptions = toPartOptions(log, parts, options);
  const reports = parts.readEach(view, (examination) => reportPart(examination, partOptions));
  const priced = priceParts(parts, reports, view, partOptions);
  const mask = parts.getMask(view);
  return {
    ...mergeReports(log, reports, priced, { target, mask, gate }),
    mask,
    examineWorst: (count) =>
      parts.examineAround(listWorstFirst(reports, pluck(priced.findings, "reported")).slice(0, count), target),
    examineWhole: () => parts.examineWhole(view),
    inspect(finding) {
      const located = priced.findings.find(({ reported }) => reported === finding);
      if (!located) throw new Error("The finding is not in this survey's report.");
      const examination = located.examine();
      return inspectFinding(examination, describeFindingAt(examination, located.index));
    },
  };
}
