import { excerpt } from "@/lib/base/words";
import type { Condition, ObservedFinding, Period, Trial } from "@/lib/protocol/results";

/** Whether a later run put one finding of an earlier run to the test. */
export interface Retest {
  exercised: boolean;
  reason: string;
  /** What else could hide the cause. */
  cautions: string[];
}

const UNMET: Record<Condition, string> = {
  thinking: "The later run replayed no thinking that held.",
  checking_model: "The later run replayed its thinking only on a model that runs no check. Run it on one that does.",
  logged_replies: "This cause shows only against the API's replies, which the later log lacks.",
  answers: "The later log has no answer that shows the API accepting the request.",
  enforcement:
    "Only the API can show this cause, and in the later run it would neither have reported nor refused a mismatch. Set `prefix_mismatch_behavior`, with its beta header.",
  reports: "Only the API's reports can show this cause, and the later log has no `input_transformations`.",
  tied_model: "The later run's model does not tie thinking to an account.",
  retry: "This came only with the retry of a failed request, and the later run retried none.",
  fallback: "This came only with a fallback to another model, and the later run had none.",
  pause: "This came only after a pause of an hour or more, as when a session is resumed, and the later run had none.",
  new_second: "This edit waits for the clock to tick, and the later run was over within one second.",
  new_minute: "This edit waits for the next minute, and the later run was over before one began.",
  room_made:
    "The later run shows nothing in place of this cut: no compaction, no context editing that cleared something, and no restart from a summary. A wider window only puts the cut off. Run until the context is full and its replacement runs.",
  context_shrunk:
    "Context editing ran in the later run, but cleared under a tenth of the context, which went on growing. That does not replace this cut, and a wider window only puts the cut off. Use compaction, and run until it starts.",
  new_date: "This edit waits for midnight, and the later run did not cross it. Run it across a change of date.",
};

/** These are asked for last: a run that stopped early is told so first. */
const REPLACEMENTS: Condition[] = ["room_made", "context_shrunk"];

/** Two runs of the same work never have quite the same size. */
const ABOUT_AS_LARGE = 0.9;
const DAY_MS = 24 * 60 * 60_000;
/** Midnight in any time zone falls on a quarter of an hour. */
const ZONE_STEP_MS = 15 * 60_000;

const crosses = ({ from, to }: Period, every: number, offset = 0): boolean =>
  Math.floor((from - offset) / every) < Math.floor((to - offset) / every);

/** No log names the client's time zone. Its midnight is UTC's if that fits, else some time in the period in which the date changed. */
function metMidnight({ met, period }: Trial, changed: Period | null): boolean {
  if (met.includes("new_date")) return true;
  if (!period) return false;
  if (!changed || !crosses(changed, ZONE_STEP_MS) || crosses(changed, DAY_MS)) return crosses(period, DAY_MS);
  const first = (Math.floor(changed.from / ZONE_STEP_MS) + 1) * ZONE_STEP_MS;
  const count = Math.floor((changed.to - first) / ZONE_STEP_MS) + 1;
  return Array.from({ length: count }, (_, step) => first + step * ZONE_STEP_MS).every((time) => crosses(period, DAY_MS, time));
}

/** A date that changed where no time zone has its midnight was not waiting for one. */
const waitsForMidnight = ({ kind, period }: ObservedFinding): boolean =>
  kind === "date" && (!period || crosses(period, ZONE_STEP_MS));

/**
 * Only a trim goes by the context's size: for other edits a longer prompt is no progress. Characters and tokens must agree,
 * as an image inflates the one, while dropped thinking lowers the other and a stub makes it up.
 */
function hasContext({ reach }: Trial, { reach: needed, trims }: ObservedFinding): boolean {
  const measure = trims ? "size" : "growth";
  return needed[measure] > 0 && reach[measure] >= needed[measure] && (reach.tokens === 0 || reach.tokens >= needed.tokens);
}

type Hurdle = [clears: (trial: Trial) => boolean, reason: string];

function hurdlesOf(sighting: ObservedFinding): Hurdle[] {
  const { needs, refusedBy } = sighting;
  const hurdles: Hurdle[] = [[() => true, "No request of the later run was answered."]];
  if (refusedBy) {
    const reason = `The later run used neither ${excerpt(refusedBy[0] ?? "", 80)} nor a model that is known to refuse the same.`;
    hurdles.push([({ model }) => model !== null && refusedBy.includes(model), reason]);
  }
  return [
    ...hurdles,
    ...needs.filter((need) => !REPLACEMENTS.includes(need)).map((need): Hurdle => [({ met }) => met.includes(need), UNMET[need]]),
  ];
}

const lastTurn = (trials: Trial[]): number => trials.reduce((turn, { reach }) => Math.max(turn, reach.turn), 0);

/** Said whatever the result, so that the next run need not fail for a second reason. */
function midnightCautions(sighting: ObservedFinding, trials: Trial[]): string[] {
  if (sighting.kind !== "date" || trials.some((trial) => metMidnight(trial, sighting.period))) return [];
  return waitsForMidnight(sighting)
    ? [UNMET.new_date]
    : ["A date usually waits for midnight to change. By their times, neither run crossed one."];
}

/** A run counts by turns or by context, and the log does not say which of the two the edit goes by. */
function distanceCautions({ trims, reach }: ObservedFinding, trials: Trial[]): string[] {
  if (lastTurn(trials) < reach.turn)
    return ["The later run had fewer turns. If the edit waits for a count of turns, run further."];
  const smaller = trims && trials.every((trial) => trial.reach.size < reach.size * ABOUT_AS_LARGE);
  return smaller ? ["The later run's context stayed smaller. If the edit waits for it to fill, run further."] : [];
}

/** One trial must clear every hurdle: a long run without thinking and a short one with it do not add up. */
export function retest(sighting: ObservedFinding, all: Trial[]): Retest {
  const unexercised = (reason: string): Retest => ({ exercised: false, reason, cautions: midnightCautions(sighting, all) });
  let able = all;
  for (const [clears, reason] of hurdlesOf(sighting)) {
    able = able.filter(clears);
    if (able.length === 0) return unexercised(reason);
  }

  const { turn } = sighting.reach;
  const asFar = able.filter((trial) => trial.reach.turn >= turn || hasContext(trial, sighting));
  if (asFar.length === 0) {
    const went = lastTurn(able) < lastTurn(all) ? "could have shown it only up to" : "stopped at";
    return unexercised(`The later run ${went} turn ${lastTurn(able)}, and the cause first showed at turn ${turn}.`);
  }
  if (waitsForMidnight(sighting) && !asFar.some((trial) => metMidnight(trial, sighting.period)))
    return { exercised: false, reason: UNMET.new_date, cautions: [] };

  const lacking = REPLACEMENTS.find((need) => sighting.needs.includes(need) && !asFar.some(({ met }) => met.includes(need)));
  if (lacking) return unexercised(UNMET[lacking]);
  const reached = lastTurn(asFar);
  const distance = reached >= turn ? `turn ${reached}` : `as much context by turn ${reached}`;
  const held = sighting.needs.includes("thinking") ? ", and replayed thinking that held" : "";
  const reason = `It first showed at turn ${turn}. The later run reached ${distance} without it${held}.`;
  return { exercised: true, reason, cautions: [...midnightCautions(sighting, asFar), ...distanceCautions(sighting, asFar)] };
}
