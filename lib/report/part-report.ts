import { getOrCreate } from "@/lib/base/maps";
import { NO_CHARGES } from "@/lib/cost/figures";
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
import { buildReportLists, type ListOptions } from "./json-report";
import type { Report, ReportedFinding, ReportedRequest } from "./report-types";

/** What is kept from one part of a log. Nothing here may refer to the examination, which must be freed before the next part. */
export interface PartReport {
  /** The record on which each call was judged, with the record of its parent. */
  calls: { logged: LoggedRequest; parent: LoggedRequest | undefined; synthetic: boolean }[];
  requests: { reported: ReportedRequest; placement: Placement }[];
  conversations: PartConversation[];
  /** In the order of `describeFindings`. Their charges are zero until the whole log is priced. */
  findings: { reported: ReportedFinding; firstRequest: LoggedRequest }[];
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

interface PartReportOptions extends Omit<ListOptions, "placements"> {
  findPlacements(request: LoggedRequest): Placement[];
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

export function reportPart(examination: Examination, { findPlacements, ...options }: PartReportOptions): PartReport {
  const requests = listRequests(examination);
  const conversations = listConversations(examination);
  const described = describeFindings(examination);
  const placements = requests.flatMap(({ logged }) => findPlacements(logged));
  const lists = buildReportLists(examination, { requests, conversations, findings: described }, { placements, ...options });

  const strings = new Map<string, string>();
  const reportedRequests = copyInterned(lists.requests, strings);
  const reportedFindings = lists.findings.map((finding) => Object.assign(copyInterned(finding, strings), NO_CHARGES));
  const costBearers = new Map(described.map((finding, index) => [finding, getItem(reportedFindings, index)]));
  const meters = detachMeters(examination, costBearers);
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
      meters: getItem(meters, index),
    })),
    findings: [...costBearers].map(([{ view }, reported]) => ({ reported, firstRequest: getRecord(view.firstRequestIndex) })),
    situations: lists.situations,
    tally: tallyLog(examination),
    accountSigns: findAccountSigns(examination),
  };
}
