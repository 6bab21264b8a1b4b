import { toExcerpt } from "@/lib/base/words";
import type { Condition, ObservedFinding, Opportunity, Period } from "@/lib/protocol/results";
import { crossesBoundary, DAY_MS, MINUTE_MS } from "./periods";

/**
 * Decides whether the later run exercised a finding of the earlier run: whether the finding would have shown again if it had not
 * been fixed. A trim that first showed at turn 40 is not exercised by a run of 10 turns, so its absence there proves nothing.
 */

export interface ExerciseResult {
  exercised: boolean;
  reason: string;
  /** Other ways in which the cause could still be hidden. */
  cautions: string[];
}

/** What to say when the later run did not meet a condition. */
const UNMET: Record<Condition, string> = {
  thinking: "No thinking was sent back and stayed valid in the later run.",
  checking_model:
    "The later run sent its thinking back only to a model that does not verify signatures. Run it on one that does.",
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

/** The conditions that show a replacement for a trim. They are tested last, so that a run that is too short is told that first. */
const REPLACEMENTS: Condition[] = ["room_made", "context_shrunk"];

/** A context of at least this share counts as equally large, because two runs of the same work never match exactly. */
const SIZE_TOLERANCE = 0.9;
/** Every time zone's midnight falls on a quarter of an hour in UTC. */
const ZONE_STEP_MS = 15 * MINUTE_MS;

/**
 * Whether an opportunity includes the client's midnight. No log names the client's time zone, so it is inferred from `dateChange`,
 * the period in which the earlier run's date changed. If that was 21:50 to 22:20 UTC, midnight is at 22:00 or 22:15, and the
 * opportunity must include both. If the period includes midnight UTC, or says nothing, the zone is taken to be UTC.
 */
function includesMidnight({ met, period }: Opportunity, dateChange: Period | null): boolean {
  if (met.includes("new_date")) return true;
  if (!period) return false;
  if (!dateChange || !crossesBoundary(dateChange, ZONE_STEP_MS) || crossesBoundary(dateChange, DAY_MS))
    return crossesBoundary(period, DAY_MS);
  const firstCandidate = (Math.floor(dateChange.from / ZONE_STEP_MS) + 1) * ZONE_STEP_MS;
  for (let midnight = firstCandidate; midnight <= dateChange.to; midnight += ZONE_STEP_MS)
    if (!crossesBoundary(period, DAY_MS, midnight)) return false;
  return true;
}

/** A date that changed at a time when no zone has its midnight was changed by something else. */
function waitsForMidnight({ kind, period }: ObservedFinding): boolean {
  return kind === "date" && (!period || crossesBoundary(period, ZONE_STEP_MS));
}

/**
 * Whether an opportunity reached as much context as the finding did. Only a trim depends on the total size. For other edits a
 * longer system prompt is no progress, so only growth counts. Characters and tokens must both be enough, because an image
 * inflates the characters, while dropped thinking lowers the tokens and a stub makes them up.
 */
function hasEnoughContext({ reach }: Opportunity, { reach: needed, trims }: ObservedFinding): boolean {
  const measure = trims ? "size" : "growth";
  return needed[measure] > 0 && reach[measure] >= needed[measure] && (reach.tokens === 0 || reach.tokens >= needed.tokens);
}

interface Requirement {
  isMetBy(opportunity: Opportunity): boolean;
  /** What to say if no opportunity meets it. */
  whyUnmet: string;
}

function listRequirements({ needs, refusedBy }: ObservedFinding): Requirement[] {
  const requirements: Requirement[] = [{ isMetBy: () => true, whyUnmet: "No request of the later run was answered." }];
  if (refusedBy) {
    requirements.push({
      isMetBy: ({ model }) => model !== null && refusedBy.includes(model),
      whyUnmet: `The later run used neither ${toExcerpt(refusedBy[0] ?? "", 80)} nor a model that is known to refuse the same.`,
    });
  }
  for (const need of needs)
    if (!REPLACEMENTS.includes(need)) requirements.push({ isMetBy: ({ met }) => met.includes(need), whyUnmet: UNMET[need] });
  return requirements;
}

function findFarthestTurn(opportunities: Opportunity[]): number {
  return opportunities.reduce((turn, { reach }) => Math.max(turn, reach.turn), 0);
}

/** This caution is given even if the run fell short for another reason, so that the next run can mend both at once. */
function listMidnightCautions(finding: ObservedFinding, opportunities: Opportunity[]): string[] {
  if (finding.kind !== "date" || opportunities.some((opportunity) => includesMidnight(opportunity, finding.period))) return [];
  return waitsForMidnight(finding)
    ? [UNMET.new_date]
    : ["A date usually waits for midnight to change. By their times, neither run crossed one."];
}

/** Either enough turns or enough context exercises a finding, but the log does not show which of the two triggers the edit. */
function listDistanceCautions({ trims, reach }: ObservedFinding, opportunities: Opportunity[]): string[] {
  if (findFarthestTurn(opportunities) < reach.turn)
    return ["The later run had fewer turns. If the edit waits for a count of turns, run further."];
  const stayedSmaller = trims && opportunities.every((opportunity) => opportunity.reach.size < reach.size * SIZE_TOLERANCE);
  return stayedSmaller ? ["The later run's context stayed smaller. If the edit waits for it to fill, run further."] : [];
}

/** A single opportunity must meet every requirement: a long conversation without thinking and a short one with it do not add up. */
export function assessExercise(finding: ObservedFinding, opportunities: Opportunity[]): ExerciseResult {
  const fallShort = (reason: string): ExerciseResult => ({
    exercised: false,
    reason,
    cautions: listMidnightCautions(finding, opportunities),
  });

  let qualified = opportunities;
  for (const { isMetBy, whyUnmet } of listRequirements(finding)) {
    qualified = qualified.filter(isMetBy);
    if (qualified.length === 0) return fallShort(whyUnmet);
  }

  const { turn } = finding.reach;
  const farEnough = qualified.filter((opportunity) => opportunity.reach.turn >= turn || hasEnoughContext(opportunity, finding));
  if (farEnough.length === 0) {
    const lastTurn = findFarthestTurn(qualified);
    const extent = lastTurn < findFarthestTurn(opportunities) ? "could have shown it only up to" : "stopped at";
    return fallShort(`The later run ${extent} turn ${lastTurn}, and the cause first showed at turn ${turn}.`);
  }
  if (waitsForMidnight(finding) && !farEnough.some((opportunity) => includesMidnight(opportunity, finding.period)))
    return { exercised: false, reason: UNMET.new_date, cautions: [] };

  const isUnmet = (need: Condition): boolean => finding.needs.includes(need) && !farEnough.some(({ met }) => met.includes(need));
  const missingReplacement = REPLACEMENTS.find(isUnmet);
  if (missingReplacement) return fallShort(UNMET[missingReplacement]);

  const reachedTurn = findFarthestTurn(farEnough);
  const distance = reachedTurn >= turn ? `turn ${reachedTurn}` : `as much context by turn ${reachedTurn}`;
  const thinking = finding.needs.includes("thinking") ? ", and sent back thinking that stayed valid" : "";
  return {
    exercised: true,
    reason: `It first showed at turn ${turn}. The later run reached ${distance} without it${thinking}.`,
    cautions: [...listMidnightCautions(finding, farEnough), ...listDistanceCautions(finding, farEnough)],
  };
}
