import { remembered } from "@/lib/base/maps";
import { NO_CHARGES } from "@/lib/cost/figures";
import { detachMeters, type Examination, type LastingMeters, rankFindings, type Standing, standingOf } from "@/lib/engine";
import type { LoggedRequest, Placement } from "@/lib/log/log";
import type { Framework } from "@/lib/recipes/frameworks";
import { type AccountSigns, findAccountSigns } from "./enforcement";
import { buildReport, type Report, type ReportedFinding } from "./json-report";
import { type Tally, tallyOf } from "@/lib/examination/facts/totals";

/** What is kept of one part of a log. Nothing in it may refer to the examination, whose memory the next part needs. */
export interface PartReport {
  /** The record on which each call is judged, with its parent's. */
  calls: { logged: LoggedRequest; parent: LoggedRequest | undefined; synthetic: boolean }[];
  requests: { reported: Report["requests"][number]; placement: Placement }[];
  conversations: PartConversation[];
  /** In the order of `rankFindings`. Their charges are left at zero. */
  findings: { reported: ReportedFinding; at: LoggedRequest }[];
  situations: Report["situations"];
  tally: Tally;
  account: AccountSigns;
}

export interface PartConversation {
  reported: Report["conversations"][number];
  first: LoggedRequest;
  standing: Standing;
  meters: LastingMeters<ReportedFinding>;
}

export interface PartReportOptions {
  blocks: boolean;
  framework?: Framework;
  placementsOf(request: LoggedRequest): Placement[];
}

/** A deep copy in which equal texts are one string. Each is copied too, since a slice would keep all of a long prompt in memory. */
function compacted<Value>(value: Value, texts: Map<string, string>): Value {
  if (typeof value === "string") return remembered(texts, value, () => structuredClone(value)) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((member) => compacted(member, texts)) as Value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, compacted(member, texts)])) as Value;
}

function zip<A, B, Pair>(some: A[], others: B[], pair: (one: A, other: B) => Pair): Pair[] {
  if (some.length !== others.length) throw new Error("The report does not list what its examination has.");
  return some.map((one, index) => pair(one, others[index] as B));
}

export function reportPart(examination: Examination, { placementsOf, ...options }: PartReportOptions): PartReport {
  const placements = examination.requests.flatMap(({ exchange }) => placementsOf(exchange.logged));
  const report = buildReport(examination, { placements, problems: [], ...options });
  const texts = new Map<string, string>();
  const findings = zip(rankFindings(examination), report.findings, ({ finding, occurrence }, reported) => ({
    finding,
    reported: Object.assign(compacted(reported, texts), NO_CHARGES),
    at: occurrence.exchange.logged,
  }));
  const reportedAs = new Map(findings.map(({ finding, reported }) => [finding, reported]));
  const conversations = zip(examination.conversations, report.conversations, (conversation, reported) => ({
    reported,
    first: conversation.requests[0]?.exchange.logged as LoggedRequest,
    standing: standingOf(conversation, examination),
    meters: detachMeters(examination.meteredIn(conversation), (finding) => reportedAs.get(finding) as ReportedFinding),
  }));
  return {
    calls: examination.requests.map(({ exchange, link, conversation }) => ({
      logged: exchange.logged,
      parent: link?.parent.logged,
      synthetic: conversations[conversation.index]?.standing.synthetic ?? false,
    })),
    requests: zip(placements, compacted(report.requests, texts), (placement, reported) => ({ reported, placement })),
    conversations,
    findings: findings.map(({ reported, at }) => ({ reported, at })),
    situations: report.situations,
    tally: tallyOf(examination),
    account: findAccountSigns(examination),
  };
}
