import { getOrCreate } from "@/lib/base/maps";
import type { CostFigures } from "@/lib/cost/figures";
import {
  type AccountSigns,
  type DetachedMeters,
  describeFindings,
  detachMeters,
  type Examination,
  findAccountSigns,
  type HealthFacts,
  listConversations,
  listHealthFacts,
  listRequests,
  type Tally,
  tallyLog,
} from "@/lib/engine";
import type { LoggedRequest, Placement } from "@/lib/log/log";
import { isCacheFault } from "@/lib/model/cache-faults";
import { buildReportLists, type ListOptions } from "./json-report";
import type { Report, ReportedFinding, ReportedRequest } from "./report-types";

/** What is kept from one part of a log. Nothing here may refer to the examination, which must be freed before the next part. */
export interface PartReport {
  /** The record on which each call was judged, with the record of its parent. */
  calls: { logged: LoggedRequest; parent: LoggedRequest | undefined; synthetic: boolean }[];
  requests: { reported: ReportedRequest; placement: Placement }[];
  conversations: PartConversation[];
  /** In the order of `describeFindings`. If the log has several parts, their charges change when it is priced. */
  findings: { reported: ReportedFinding; firstRequest: LoggedRequest }[];
  /** The log's figures, if this is its only part. Otherwise the conversations have meters, to be priced with the other parts'. */
  cost: Omit<CostFigures, "formulas"> | null;
  situations: Report["situations"];
  tally: Tally;
  accountSigns: AccountSigns;
}

export interface PartConversation {
  reported: Report["conversations"][number];
  firstRequest: LoggedRequest;
  health: HealthFacts;
  meters: DetachedMeters<ReportedFinding>;
}

export interface PartReportOptions extends Omit<ListOptions, "placements"> {
  findPlacements(request: LoggedRequest): Placement[];
  isWholeLog: boolean;
}

/**
 * Deep-copies plain data, so that equal strings are stored once. Each string is copied too, because V8 would keep a whole
 * prompt in memory for the sake of a slice of it.
 */
function copyInterned<Value>(value: Value, strings: Map<string, string>): Value {
  if (typeof value === "string") return getOrCreate(strings, value, () => structuredClone(value)) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((member) => copyInterned(member, strings)) as Value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyInterned(member, strings)])) as Value;
}

/** Reads from a list that must run parallel to another list of the same examination. */
function getItem<Item>(items: Item[], index: number): Item {
  const item = items[index];
  if (item === undefined) throw new Error("The report does not list what its examination has.");
  return item;
}

export function reportPart(examination: Examination, { findPlacements, isWholeLog, ...options }: PartReportOptions): PartReport {
  const requests = listRequests(examination);
  const conversations = listConversations(examination);
  const described = describeFindings(examination);
  const placements = requests.flatMap(({ logged }) => findPlacements(logged));
  const lists = buildReportLists(examination, { requests, conversations, findings: described }, { placements, ...options });

  const strings = new Map<string, string>();
  const reportedRequests = copyInterned(lists.requests, strings);
  const reportedFindings = lists.findings.map((finding) => copyInterned(finding, strings));
  const costBearers = new Map(described.map((finding, index) => [finding, getItem(reportedFindings, index)]));
  const meters = isWholeLog ? [] : detachMeters(examination, costBearers);
  const { formulas, ...cost } = examination.figures;
  const health = listHealthFacts(examination, options.allow);
  const getRecord = (requestIndex: number): LoggedRequest => getItem(requests, requestIndex).logged;

  return {
    calls: requests.map(({ logged, parent, conversationIndex }) => ({
      logged,
      parent: parent ? getRecord(parent.index) : undefined,
      synthetic: getItem(health, conversationIndex).synthetic,
    })),
    requests: placements.map((placement, index) => ({ reported: getItem(reportedRequests, index), placement })),
    conversations: conversations.map(({ index, firstRequestIndex }) => ({
      reported: getItem(lists.conversations, index),
      firstRequest: getRecord(firstRequestIndex),
      health: getItem(health, index),
      meters: meters[index] ?? [],
    })),
    findings: [...costBearers].map(([{ view }, reported]) => ({ reported, firstRequest: getRecord(view.firstRequestIndex) })),
    cost: isWholeLog ? cost : null,
    situations: lists.situations,
    tally: tallyLog(examination),
    accountSigns: findAccountSigns(examination),
  };
}

/** Reports the one cache fault of an examination from `LogParts.examineWithFault`. */
export function reportCacheFault(
  examination: Examination,
  options: PartReportOptions,
): PartReport["findings"][number] & { index: number } {
  const { findings } = reportPart(examination, { ...options, isWholeLog: true });
  const index = findings.findIndex(({ reported }) => isCacheFault(reported.cause));
  return { ...getItem(findings, index), index };
}
