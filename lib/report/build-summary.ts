import { groupBy, pick, sumOf } from "@/lib/base/maps";
import { addUsd, COST_TOTALS } from "@/lib/cost/figures";
import {
  type DescribedFinding,
  describeFindings,
  type Examination,
  evidenceOf,
  healthOf,
  sessionTitle,
  statusOfRequest,
  worstStatus,
} from "@/lib/engine";
import { EFFORTS, isHarmful, type Status } from "@/lib/model/vocabulary";
import { fingerprintOf } from "@/lib/protocol/fingerprint";
import type { CauseSummary, SessionSummary } from "@/lib/protocol/session-view";
import { countBlocks } from "@/lib/examination/facts/findings";
import { isSimulated } from "./enforcement";

const STRIP_LENGTH = 48;
const STRIP_MARKS: Record<Status, string> = {
  broken: "x",
  at_risk: "r",
  reasoning_lost: "l",
  unknown: "?",
  healthy: ".",
  untested: ".",
};

function stripOf(examination: Examination): string {
  const { requests } = examination;
  const cells = groupBy(requests, ({ index }) => Math.floor(index * Math.min(1, STRIP_LENGTH / requests.length)));
  return [...cells.values()]
    .map((cell) => STRIP_MARKS[worstStatus(cell.map((request) => statusOfRequest(request, examination)))])
    .join("");
}

function causesOf(findings: DescribedFinding[]): CauseSummary[] {
  const groups = groupBy(findings, ({ view, kind }) => fingerprintOf(view.cause, kind));
  return [...groups].flatMap(([fingerprint, own]) => {
    const [worst] = own;
    if (!worst) return [];
    const views = own.map(({ view }) => view);
    return {
      fingerprint,
      cause: worst.view.cause,
      severity: worst.view.severity,
      label: worst.view.plainLabel,
      ...countBlocks(own),
      extraOutputTokens: sumOf(views, (view) => view.extraOutputTokens),
      extraOutputTokensIfEnforced: sumOf(views, (view) => view.extraOutputTokensIfEnforced),
      extraOutputUsd: views.map((view) => view.extraOutputUsd).reduce(addUsd, null),
      rewrittenTokens: sumOf(views, (view) => view.rewrittenTokens),
      rewriteUsd: views.map((view) => view.rewriteUsd).reduce(addUsd, null),
    };
  });
}

export function buildSummary(examination: Examination): SessionSummary {
  const { requests, conversations, figures, timeline } = examination;
  const findings = describeFindings(examination);
  const harmful = findings.filter(({ view }) => isHarmful(view));
  const times = requests.flatMap(({ exchange }) => exchange.logged.startedAt ?? []).sort((a, b) => a - b);
  const efforts = new Set(requests.map(({ effort }) => effort));
  return examination.mask().answer({
    title: sessionTitle(conversations, examination.mask()),
    ...healthOf(examination),
    synthetic: isSimulated(examination),
    strip: stripOf(examination),
    models: [...new Set(requests.flatMap(({ judgement }) => judgement.model ?? []))],
    efforts: EFFORTS.filter((effort) => efforts.has(effort)),
    conversations: conversations.length,
    turns: sumOf(conversations, ({ turns }) => turns),
    requests: requests.length,
    ...countBlocks(harmful),
    startedAt: times[0] ?? null,
    endedAt: times.at(-1) ?? null,
    cost: pick(figures, ...COST_TOTALS),
    byEffort: figures.byEffort,
    agreement: timeline.agreement,
    causes: causesOf(harmful),
    evidence: evidenceOf(examination, findings),
  });
}
