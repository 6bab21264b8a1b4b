import { groupBy, sumBy } from "@/lib/base/maps";
import { isHarmful, SEVERITIES } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import type { Cause, Doubt, ObservedFinding, Opportunity, RunEvidence } from "@/lib/protocol/results";
import { describeAbsence, findBlindSource } from "./blind-spots";
import { assessExercise } from "./exercised";

/**
 * Decides whether a later run shows that the causes of an earlier run were fixed. `prefixscope compare` and the Compare screen
 * both use this rule. The difficulty is that a cause can be absent merely because the later run never got to it.
 *
 * For example, the earlier run trimmed its history at turn 40. If the later run trims too, the cause is `still_there`. If the
 * later run stops at turn 10, the cause is `not_exercised`. It is `gone` only if the later run gets as far, with valid thinking,
 * and compacts instead.
 *
 * The invariant: a cause is `gone` only if the later run has no doubt, and gave every kind of that cause an opportunity to show.
 * The result is also the same whether a run is passed as one log or as its sessions.
 */

/** Worst first. */
const STATES = ["still_there", "new", "not_exercised", "gone"] as const;

export interface ComparedCause {
  cause: Cause;
  /** Names the earlier run's edit or, for a new cause, the later run's. */
  label: string;
  state: (typeof STATES)[number];
  reason: string;
  cautions: string[];
  /** Set if the cause is `not_exercised` because the later run's source can never show that it is gone. */
  unprovable?: true;
}

/** Programs depend on this result: add fields, but never rename one. */
export interface FixOutcome {
  outcome: "fixed" | "partly_fixed" | "not_fixed" | "unproven" | "nothing_to_fix";
  sentence: string;
  /** Warnings about the runs as a whole. */
  cautions: string[];
  /** The later run's doubts. If there are any, no cause is `gone`. */
  doubts: Doubt[];
  /** Worst state first. */
  causes: ComparedCause[];
}

/** Each run is the evidence of one log, or of each of its sessions. */
interface Runs {
  before: RunEvidence[];
  after: RunEvidence[];
  /** On the server, two imports can touch the same session. Then they are not separate runs. */
  sessionsOnBothSides?: number;
  /** `--allow` kept some findings out of the evidence. */
  hasAllowed?: boolean;
}

type CauseState = Pick<ComparedCause, "state" | "reason" | "cautions" | "unprovable">;

/** Sorts a run's findings worst first, then earliest first. The order does not depend on how the run is divided into sessions. */
function listFindings(run: RunEvidence[]): ObservedFinding[] {
  const rank = ({ severity }: ObservedFinding): number => SEVERITIES.indexOf(severity);
  return run
    .flatMap(({ findings }) => findings)
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        (a.period?.to ?? 0) - (b.period?.to ?? 0) ||
        a.reach.turn - b.reach.turn ||
        `${a.cause}:${a.kind}`.localeCompare(`${b.cause}:${b.kind}`, "en"),
    );
}

/** Keeps the first item for each key. */
function deduplicateBy<Item>(items: Item[], getKey: (item: Item) => string): Item[] {
  return [...groupBy(items, getKey).values()].flatMap((group) => group.slice(0, 1));
}

function listDoubts(run: RunEvidence[]): Doubt[] {
  const doubts = run.flatMap((evidence) => evidence.doubts);
  return deduplicateBy(doubts, ({ reason }) => reason);
}

/** If a run has real calls, its synthetic conversations are left out, because they prove nothing about the real ones. */
function listOpportunities(run: RunEvidence[]): Opportunity[] {
  const hasReal = run.some((evidence) => evidence.hasReal);
  return run.flatMap((evidence) => evidence.opportunities).filter(({ synthetic }) => !(synthetic && hasReal));
}

/** Assesses a cause that the later run shows too. */
function assessRecurringCause(earlier: ObservedFinding[], later: ObservedFinding): CauseState {
  const otherForm = earlier.some(({ kind }) => kind === later.kind) ? "" : `, in another form: ${later.label}`;
  const harmless = isHarmful(later) ? "" : " It cost no thinking this time, but the client still does it.";
  const reason = `The later run shows it at turn ${later.reach.turn}${otherForm}.${harmless}`;
  return { state: "still_there", reason, cautions: [] };
}

/** Assesses a cause that the later run does not show. The later run must have exercised each kind of it. */
function assessAbsentCause(earlier: ObservedFinding[], { after, sessionsOnBothSides }: Runs): CauseState {
  if (sessionsOnBothSides) return { state: "not_exercised", reason: "The two sides are not separate runs.", cautions: [] };
  const opportunities = listOpportunities(after);
  const hasDoubt = listDoubts(after).length > 0;
  const blindSource = findBlindSource(after);
  // A fault in a request's settings can be shown to be gone without any valid thinking.
  if (blindSource && (hasDoubt || earlier.some(({ needs }) => needs.includes("thinking")))) {
    const reason = describeAbsence(
      deduplicateBy(earlier, ({ kind }) => kind),
      blindSource,
      opportunities,
    );
    return { state: "not_exercised", reason, cautions: [], unprovable: true };
  }
  if (hasDoubt) {
    const reason = "The later run leaves a doubt, so the cause may hide in what its log does not show.";
    return { state: "not_exercised", reason, cautions: [] };
  }
  const results = deduplicateBy(earlier, ({ kind }) => kind).map((finding) => assessExercise(finding, opportunities));
  const missed = results.find(({ exercised }) => !exercised);
  if (missed) return { state: "not_exercised", reason: missed.reason, cautions: missed.cautions };
  return { state: "gone", reason: results[0]?.reason ?? "", cautions: [...new Set(results.flatMap(({ cautions }) => cautions))] };
}

function compareCauses(runs: Runs): ComparedCause[] {
  const before = groupBy(listFindings(runs.before).filter(isHarmful), ({ cause }) => cause);
  const after = groupBy(listFindings(runs.after), ({ cause }) => cause);
  const oldCauses = [...before].map(([cause, earlier]): ComparedCause => {
    const [later] = after.get(cause) ?? [];
    const state = later ? assessRecurringCause(earlier, later) : assessAbsentCause(earlier, runs);
    return { cause, label: earlier[0]?.label ?? cause, ...state };
  });
  const newCauses = [...after].flatMap(([cause, [worst]]): ComparedCause[] => {
    if (!worst || !isHarmful(worst) || before.has(cause)) return [];
    const reason = `The later run shows it at turn ${worst.reach.turn}. The earlier run lost nothing to it.`;
    return [{ cause, label: worst.label, state: "new", reason, cautions: [] }];
  });
  return [...oldCauses, ...newCauses].sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
}

const isSyntheticRun = (run: RunEvidence[]): boolean => run.length > 0 && run.every(({ hasReal }) => !hasReal);

function listSyntheticCautions({ before, after }: Runs): string[] {
  if (isSyntheticRun(after)) {
    const subject = isSyntheticRun(before) ? "Both runs are" : "The later run is";
    return [`${subject} synthetic: a simulator answered, so the result says nothing about real traffic.`];
  }
  return [
    isSyntheticRun(before) && "The earlier run is synthetic: a simulator answered in place of the API.",
    after.some(({ hasSynthetic }) => hasSynthetic) &&
      "The later run has synthetic calls beside real ones. Only the real ones can show that a cause is gone.",
  ].filter((caution) => caution !== false);
}

/** Returns infinity for a run without times. */
function findStartTime(run: RunEvidence[]): number {
  return run.reduce((earliest, { startedAt }) => Math.min(earliest, startedAt ?? earliest), Infinity);
}

function listRunCautions({ before, after }: Runs): string[] {
  const seemSwapped = findStartTime(after) < findStartTime(before) && Number.isFinite(findStartTime(before));
  const refused = sumBy(after, (evidence) => evidence.refused);
  return [
    seemSwapped && "The run given as the later one is the older of the two. Are they the wrong way round?",
    listDoubts(before).length > 0 && "The earlier run leaves a doubt, so it may have had causes that are not listed.",
    refused > 0 && `The API refused ${formatCount(refused, "request")} of the later run with a 400.`,
  ].filter((caution) => caution !== false);
}

/** The state as people read it. */
const nameState = ({ state, unprovable }: ComparedCause): string => (unprovable ? "not provable" : state.replace("_", " "));

function decideOutcome(
  causes: ComparedCause[],
  { after, sessionsOnBothSides, hasAllowed }: Runs,
): Pick<FixOutcome, "outcome" | "sentence"> {
  const exception = hasAllowed ? ", apart from what you allowed" : "";
  if (sessionsOnBothSides) {
    const sentence = `The two sides share ${formatCount(sessionsOnBothSides, "session")}, counted whole on each. Compare separate runs.`;
    return { outcome: "unproven", sentence };
  }
  if (causes.length === 0 && listDoubts(after).length > 0)
    return {
      outcome: "unproven",
      sentence: `Not proven: neither run shows a cause${exception}, but the later run leaves a doubt.`,
    };
  if (causes.length === 0) {
    const isTested = listOpportunities(after).some(({ met }) => met.includes("thinking"));
    const warning = isTested ? "" : " That is no all-clear: no thinking was sent back and stayed valid in the later run.";
    return {
      outcome: "nothing_to_fix",
      sentence: `Neither run shows anything that broke or lost a thinking block${exception}.${warning}`,
    };
  }
  const byState = groupBy(causes, ({ state }) => state);
  const counts = [...groupBy(causes, nameState)].map(([name, group]) => `${group.length} ${name}`).join(", ");
  if (byState.has("still_there") || byState.has("new")) {
    return byState.has("gone")
      ? { outcome: "partly_fixed", sentence: `Partly fixed: ${counts}.` }
      : { outcome: "not_fixed", sentence: `Not fixed: ${counts}.` };
  }
  if (causes.some(({ unprovable }) => unprovable))
    return { outcome: "unproven", sentence: `This source cannot prove a fix: ${counts}.` };
  if (byState.has("not_exercised")) return { outcome: "unproven", sentence: `Not proven yet: ${counts}.` };
  const subject = causes.length === 1 ? "the cause is" : `all ${causes.length} causes are`;
  return { outcome: "fixed", sentence: `Fixed: ${subject} gone, and none is new${exception}.` };
}

export function compareRuns(runs: Runs): FixOutcome {
  const causes = compareCauses(runs);
  const decision = decideOutcome(causes, runs);
  // A cause that is still there gets this caution too, so that the run after its fix is logged in a better way.
  const blindSource = decision.outcome === "fixed" ? null : findBlindSource(runs.after);
  return {
    ...decision,
    cautions: [...(blindSource ? [blindSource.explanation] : []), ...listSyntheticCautions(runs), ...listRunCautions(runs)],
    doubts: listDoubts(runs.after),
    causes,
  };
}
