import { groupBy, sumOf } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import { isHarmful, SEVERITIES } from "@/lib/model/vocabulary";
import type { Cause, Doubt, ObservedFinding, RunEvidence, Trial } from "@/lib/protocol/results";
import { retest } from "./exercised";

/** The rule of `compare` and of the Compare screen. Programs depend on its answer: add fields, never rename one. */

const STATES = ["still_there", "new", "not_exercised", "gone"] as const;

export interface ComparedCause {
  cause: Cause;
  /** Of the earlier run's edit, unless the cause is new. */
  label: string;
  state: (typeof STATES)[number];
  reason: string;
  cautions: string[];
}

export interface FixOutcome {
  outcome: "fixed" | "partly_fixed" | "not_fixed" | "unproven" | "nothing_to_fix";
  sentence: string;
  /** About the runs as a whole. */
  cautions: string[];
  /** Of the later run. While it has any, no cause is gone. */
  doubts: Doubt[];
  /** Worst state first. */
  causes: ComparedCause[];
}

/** Each side is one log, or its sessions one by one. */
interface Runs {
  before: RunEvidence[];
  after: RunEvidence[];
  sessionsOnBothSides?: number;
}

type Standing = Pick<ComparedCause, "state" | "reason" | "cautions">;

/** Worst first, then earliest. The order must not depend on how a run is cut into sessions. */
function sightingsIn(run: RunEvidence[]): ObservedFinding[] {
  const rank = ({ severity }: ObservedFinding): number => SEVERITIES.indexOf(severity);
  return run
    .flatMap(({ sightings }) => sightings)
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        (a.period?.to ?? 0) - (b.period?.to ?? 0) ||
        a.reach.turn - b.reach.turn ||
        `${a.cause}:${a.kind}`.localeCompare(`${b.cause}:${b.kind}`, "en"),
    );
}

function stillThere(earlier: ObservedFinding[], later: ObservedFinding): Standing {
  const other = earlier.some(({ kind }) => kind === later.kind) ? "" : `, in another form: ${later.label}`;
  const harmless = isHarmful(later) ? "" : " It cost no thinking this time, but the client still does it.";
  return { state: "still_there", reason: `The later run shows it at turn ${later.reach.turn}${other}.${harmless}`, cautions: [] };
}

/** Each reason once. */
function doubtsOf(run: RunEvidence[]): Doubt[] {
  const all = run.flatMap(({ doubts }) => doubts);
  return [...groupBy(all, ({ reason }) => reason).values()].flatMap(([first]) => first ?? []);
}

/** A synthetic run vouches only for itself, so beside real calls it proves nothing. */
function trialsThatCount(run: RunEvidence[]): Trial[] {
  const hasReal = run.some((evidence) => evidence.hasReal);
  return run.flatMap(({ trials }) => trials).filter(({ synthetic }) => !(synthetic && hasReal));
}

function syntheticCautions({ before, after }: Runs): string[] {
  const isSynthetic = (run: RunEvidence[]): boolean => run.length > 0 && run.every(({ hasReal }) => !hasReal);
  const [earlier, later] = [before, after].map(isSynthetic);
  if (later)
    return [
      `${earlier ? "Both runs are" : "The later run is"} synthetic: a simulator answered, so this shows nothing of real traffic.`,
    ];
  return [
    ...(earlier ? ["The earlier run is synthetic: a simulator answered in place of the API."] : []),
    ...(after.some(({ hasSynthetic }) => hasSynthetic)
      ? ["The later run has synthetic calls beside real ones. Only the real ones can show that a cause is gone."]
      : []),
  ];
}

/** A cause that the later run does not show. Each kind of it must have had its chance. */
function absent(earlier: ObservedFinding[], { after, sessionsOnBothSides }: Runs): Standing {
  const trials = trialsThatCount(after);
  const retests = [...groupBy(earlier, ({ kind }) => kind).values()].flatMap(([first]) => (first ? retest(first, trials) : []));
  const missed = retests.find(({ exercised }) => !exercised);
  const doubt =
    (sessionsOnBothSides && "The two sides are not separate runs.") ||
    (doubtsOf(after).length > 0 && "The later run leaves a doubt, so the cause may hide in what its log does not show.");
  if (doubt) return { state: "not_exercised", reason: doubt, cautions: [] };
  if (missed) return { state: "not_exercised", reason: missed.reason, cautions: missed.cautions };
  return { state: "gone", reason: retests[0]?.reason ?? "", cautions: [...new Set(retests.flatMap(({ cautions }) => cautions))] };
}

function causesOf(runs: Runs): ComparedCause[] {
  const byCause = (sightings: ObservedFinding[]): Map<Cause, ObservedFinding[]> => groupBy(sightings, ({ cause }) => cause);
  const [before, after] = [byCause(sightingsIn(runs.before).filter(isHarmful)), byCause(sightingsIn(runs.after))];
  const old = [...before].map(([cause, earlier]): ComparedCause => {
    const [later] = after.get(cause) ?? [];
    return { cause, label: earlier[0]?.label ?? cause, ...(later ? stillThere(earlier, later) : absent(earlier, runs)) };
  });
  const fresh = [...after].flatMap(([cause, [worst]]): ComparedCause[] => {
    if (!worst || !isHarmful(worst) || before.has(cause)) return [];
    const reason = `The later run shows it at turn ${worst.reach.turn}. The earlier run lost nothing to it.`;
    return [{ cause, label: worst.label, state: "new", reason, cautions: [] }];
  });
  return [...old, ...fresh].sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
}

function cautionsOf({ before, after }: Runs): string[] {
  const startOf = (run: RunEvidence[]): number =>
    run.reduce((first, { startedAt }) => Math.min(first, startedAt ?? first), Infinity);
  const swapped = startOf(after) < startOf(before) && Number.isFinite(startOf(before));
  const refused = sumOf(after, (evidence) => evidence.refused);
  return [
    swapped && "The run given as the later one is the older of the two. Are they the wrong way round?",
    doubtsOf(before).length > 0 && "The earlier run leaves a doubt, so it may have had causes that are not listed.",
    refused > 0 && `The API refused ${counted(refused, "request")} of the later run with a 400.`,
  ].filter((caution) => caution !== false);
}

function summaryOf(causes: ComparedCause[], { after, sessionsOnBothSides }: Runs): Pick<FixOutcome, "outcome" | "sentence"> {
  if (sessionsOnBothSides) {
    const sentence = `The two sides share ${counted(sessionsOnBothSides, "session")}, counted whole on each. Compare separate runs.`;
    return { outcome: "unproven", sentence };
  }
  if (causes.length === 0 && doubtsOf(after).length > 0)
    return { outcome: "unproven", sentence: "Not proven: neither run shows a cause, but the later run leaves a doubt." };
  if (causes.length === 0) {
    const tested = trialsThatCount(after).some(({ met }) => met.includes("thinking"));
    const untested = tested ? "" : " That is no all-clear: the later run replayed no thinking that held.";
    return { outcome: "nothing_to_fix", sentence: `Neither run shows anything that broke or lost a thinking block.${untested}` };
  }
  const states = groupBy(causes, ({ state }) => state);
  const tally = [...states].map(([state, own]) => `${own.length} ${state.replace("_", " ")}`).join(", ");
  if (states.has("still_there") || states.has("new")) {
    return states.has("gone")
      ? { outcome: "partly_fixed", sentence: `Partly fixed: ${tally}.` }
      : { outcome: "not_fixed", sentence: `Not fixed: ${tally}.` };
  }
  if (states.has("not_exercised")) return { outcome: "unproven", sentence: `Not proven yet: ${tally}.` };
  const gone = causes.length === 1 ? "the cause is" : `all ${causes.length} causes are`;
  return { outcome: "fixed", sentence: `Fixed: ${gone} gone, and none is new.` };
}

/** Whether a later run shows that the causes of an earlier one were fixed. */
export function fixOutcome(runs: Runs): FixOutcome {
  const causes = causesOf(runs);
  return {
    ...summaryOf(causes, runs),
    cautions: [...syntheticCautions(runs), ...cautionsOf(runs)],
    doubts: doubtsOf(runs.after),
    causes,
  };
}
