import { groupBy, pick, pluck, sumBy } from "@/lib/base/maps";
import { isHarmful, type Status } from "@/lib/base/vocabulary";
import { addUsd, CHARGES, COST_TOTALS } from "@/lib/cost/figures";
import {
  assessHealth,
  assessRequests,
  collectEvidence,
  countBlocks,
  type DescribedFinding,
  describeFindings,
  type Examination,
  getAgreement,
  isSyntheticLog,
  listRequests,
  makeSessionTitle,
  pickWorstStatus,
  tallyLog,
} from "@/lib/engine";
import { EFFORTS } from "@/lib/model/api-terms";
import { isCacheFault } from "@/lib/model/cache-faults";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { CauseSummary, SessionSummary } from "@/lib/protocol/session-view";

const MAX_STRIP_LENGTH = 48;
const STRIP_MARKS: Record<Status, string> = {
  broken: "x",
  at_risk: "r",
  reasoning_lost: "l",
  unknown: "?",
  healthy: ".",
  untested: ".",
};

/** Draws one character for each request, as in `..xx`. In a long session, a character shows the worst of several requests. */
function drawStrip(statuses: Status[]): string {
  const cellsPerRequest = Math.min(1, MAX_STRIP_LENGTH / statuses.length);
  const cells = groupBy(statuses.entries(), ([index]) => Math.floor(index * cellsPerRequest));
  return [...cells.values()].map((cell) => STRIP_MARKS[pickWorstStatus(cell.map(([, status]) => status))]).join("");
}

const selectHarmful = (findings: DescribedFinding[]): DescribedFinding[] => findings.filter(({ view }) => isHarmful(view));

/** A finding that harms no thinking still belongs in a summary if it has a cost, or else the causes would not add up. */
function isSummarised({ view }: DescribedFinding): boolean {
  return isHarmful(view) || isCacheFault(view.cause) || CHARGES.some((charge) => view[charge]);
}

/** Merges findings with the same cause and kind. `findings` must be sorted worst first. */
function summariseCauses(findings: DescribedFinding[]): CauseSummary[] {
  const groups = groupBy(findings, ({ view, kind }) => buildFingerprint(view.cause, kind));
  return [...groups].flatMap(([fingerprint, group]) => {
    const views = pluck(group, "view");
    const [worst] = views;
    if (!worst) return [];
    return {
      fingerprint,
      cause: worst.cause,
      severity: worst.severity,
      label: worst.plainLabel,
      ...countBlocks(selectHarmful(group)),
      extraOutputTokens: sumBy(views, (view) => view.extraOutputTokens),
      extraOutputTokensIfEnforced: sumBy(views, (view) => view.extraOutputTokensIfEnforced),
      extraOutputUsd: pluck(views, "extraOutputUsd").reduce(addUsd, null),
      rewrittenTokens: sumBy(views, (view) => view.rewrittenTokens),
      rewriteUsd: pluck(views, "rewriteUsd").reduce(addUsd, null),
      missedTokens: sumBy(views, (view) => view.missedTokens),
      missedUsd: pluck(views, "missedUsd").reduce(addUsd, null),
    };
  });
}

/**
 * Builds what the server stores about a session for its lists, overview and alerts.
 * Any wording that you add to a summary must also go into `listStoredWording`, or it will go stale when it is reworded.
 */
export function buildSummary(examination: Examination): SessionSummary {
  const { figures } = examination;
  const requests = listRequests(examination);
  const tally = tallyLog(examination);
  const findings = describeFindings(examination);
  const times = requests.flatMap(({ logged }) => logged.startedAt ?? []).sort((a, b) => a - b);
  const efforts = new Set(pluck(requests, "effort"));
  return examination.mask().answer({
    title: makeSessionTitle(examination),
    ...assessHealth(examination),
    synthetic: isSyntheticLog(tally),
    strip: drawStrip(assessRequests(examination)),
    models: [...new Set(requests.flatMap(({ model }) => model ?? []))],
    efforts: EFFORTS.filter((effort) => efforts.has(effort)),
    ...pick(tally, "conversations", "turns", "requests"),
    ...countBlocks(selectHarmful(findings)),
    startedAt: times[0] ?? null,
    endedAt: times.at(-1) ?? null,
    cost: pick(figures, ...COST_TOTALS),
    byEffort: figures.byEffort,
    agreement: getAgreement(examination),
    causes: summariseCauses(findings.filter(isSummarised)),
    remainder: figures.rewrites.filter(({ hasFinding }) => !hasFinding).map((row) => pick(row, "reason", "tokens", "usd")),
    cache: pick(figures.cache, "policies", "reads"),
    evidence: collectEvidence(examination, findings),
  });
}
