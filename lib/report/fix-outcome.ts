import type { Cause, Evidence, Sighting } from "@/lib/engine/types";
import { groupBy, sumOf } from "@/lib/model/maps";
import { isHarmful, SEVERITIES } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import { retest } from "./retest";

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
  /** Worst state first. */
  causes: ComparedCause[];
}

/** Each side is one log, or its sessions one by one. */
interface Runs {
  before: Evidence[];
  after: Evidence[];
  sessionsOnBothSides?: number;
}

type Standing = Pick<ComparedCause, "state" | "reason" | "cautions">;

/** Worst first, then earliest. The order must not depend on how a run is cut into sessions. */
function sightingsIn(run: Evidence[]): Sighting[] {
  const rank = ({ severity }: Sighting): number => SEVERITIES.indexOf(severity);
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

function stillThere(earlier: Sighting[], later: Sighting): Standing {
  const other = earlier.some(({ kind }) => kind === later.kind) ? "" : `, in another form: ${later.label}`;
  const harmless = isHarmful(later) ? "" : " It cost no thinking this time, but the client still does it.";
  return { state: "still_there", reason: `The later run shows it at turn ${later.reach.turn}${other}.${harmless}`, cautions: [] };
}

/** A cause that the later run does not show. Each kind of it must have had its chance. */
function absent(earlier: Sighting[], { after, sessionsOnBothSides }: Runs): Standing {
  const trials = after.flatMap((evidence) => evidence.trials);
  const retests = [...groupBy(earlier, ({ kind }) => kind).values()].flatMap(([first]) => (first ? retest(first, trials) : []));
  const missed = retests.find(({ exercised }) => !exercised);
  const doubt =
    (sessionsOnBothSides && "The two sides are not separate runs.") ||
    (after.some(({ hasBlindSpot }) => hasBlindSpot) &&
      "Part of the later run cannot be judged: its log starts late, or masks what must be compared.");
  if (doubt) return { state: "not_exercised", reason: doubt, cautions: [] };
  if (missed) return { state: "not_exercised", reason: missed.reason, cautions: missed.cautions };
  return { state: "gone", reason: retests[0]?.reason ?? "", cautions: [...new Set(retests.flatMap(({ cautions }) => cautions))] };
}

function causesOf(runs: Runs): ComparedCause[] {
  const byCause = (sightings: Sighting[]): Map<Cause, Sighting[]> => groupBy(sightings, ({ cause }) => cause);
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
  const startOf = (run: Evidence[]): number =>
    run.reduce((first, { startedAt }) => Math.min(first, startedAt ?? first), Infinity);
  const swapped = startOf(after) < startOf(before) && Number.isFinite(startOf(before));
  const refused = sumOf(after, (evidence) => evidence.refused);
  return [
    swapped && "The run given as the later one is the older of the two. Are they the wrong way round?",
    refused > 0 && `The API refused ${counted(refused, "request")} of the later run with a 400.`,
  ].filter((caution) => caution !== false);
}

function summaryOf(causes: ComparedCause[], { after, sessionsOnBothSides }: Runs): Pick<FixOutcome, "outcome" | "sentence"> {
  if (sessionsOnBothSides) {
    const sentence = `The two sides share ${counted(sessionsOnBothSides, "session")}, counted whole on each. Compare separate runs.`;
    return { outcome: "unproven", sentence };
  }
  if (causes.length === 0) {
    const tested = after.some(({ trials }) => trials.some(({ met }) => met.includes("thinking")));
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
  return { ...summaryOf(causes, runs), cautions: cautionsOf(runs), causes };
}
