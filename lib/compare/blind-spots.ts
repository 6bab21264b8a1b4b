import type { Exchange } from "@/lib/analysis/read/exchange";
import { wasChatShaped } from "@/lib/log/format-traits";
import { type Caveat, hasCaveat } from "@/lib/log/log";
import { BLIND_SPOTS, type BlindSpot, type ObservedFinding, type Opportunity, type RunEvidence } from "@/lib/protocol/results";
import { assessExercise } from "./exercised";

/**
 * Some sources never show that thinking stayed valid, because their writer leaves out something that it is signed for. With
 * spans that have no signatures, for example, no cause can ever be `gone`, and advice to run further would waste the user's time.
 * This file finds such blind spots, and says what the later run shows in spite of them.
 */

/** A part that one of these cut is missing by accident, and the writer does log it once the limit is raised. */
const LIMIT_CAVEATS: Caveat[] = ["attribute_limit", "length_limit", "content_limit"];

const DESCRIPTIONS: Record<BlindSpot, string> = {
  chat_shape: "is in OpenAI's chat shape",
  signatures: "has no signatures",
  system: "leaves out the system prompt",
  tools: "leaves out the tools",
  detail: "leaves out a detail that thinking is signed for",
};

const LOG_AS_SENT =
  "Log the later run as it is sent instead, with `prefixscope record`, the `fetch` wrapper or Python's `capture()`.";
const LOG_UPSTREAM =
  "Log the later run on the gateway's upstream side instead, by pointing the gateway's address for Claude at `prefixscope record`.";

function listBlindSpots(exchange: Exchange): BlindSpot[] {
  const { logged } = exchange;
  const lacksSignatures = hasCaveat(logged, "signatures") || hasCaveat(logged, "thinking_removed");
  if (wasChatShaped(exchange)) return lacksSignatures ? ["chat_shape", "signatures"] : ["chat_shape"];
  const isCut = LIMIT_CAVEATS.some((caveat) => hasCaveat(logged, caveat));
  const omitted = isCut ? [] : logged.unlogged;
  const spots: (BlindSpot | false)[] = [
    lacksSignatures && "signatures",
    omitted.includes("system") && "system",
    omitted.includes("tools") && "tools",
    hasCaveat(logged, "lossy") && !isCut && "detail",
  ];
  return spots.filter((spot) => spot !== false);
}

export function findBlindSpots(exchanges: Exchange[]): Pick<RunEvidence, "blindSpots" | "hasFullTurns"> {
  const spotsByTurn = exchanges.filter(({ kind }) => kind === "turn").map(listBlindSpots);
  return { blindSpots: [...new Set(spotsByTurn.flat())], hasFullTurns: spotsByTurn.some((spots) => spots.length === 0) };
}

export interface BlindSource {
  spots: BlindSpot[];
  /** Says that the source can never show that a cause is gone, and what to log in its place. */
  explanation: string;
}

/** Returns null unless the run's source is what keeps it from proving anything. */
export function findBlindSource(run: RunEvidence[]): BlindSource | null {
  const spots = BLIND_SPOTS.filter((spot) => run.some(({ blindSpots }) => blindSpots.includes(spot)));
  const isPartly = run.some(({ hasFullTurns }) => hasFullTurns);
  const leavesDoubt = run.some(
    ({ blindSpots, doubts }) => blindSpots.length > 0 && doubts.some(({ reason }) => reason === "content_not_logged"),
  );
  if (spots.length === 0 || (isPartly && !leavesDoubt)) return null;
  const subject = isPartly ? "Part of the later run's log" : "The later run's log";
  const faults = new Intl.ListFormat("en-GB").format(spots.map((spot) => DESCRIPTIONS[spot]));
  const advice = spots.includes("chat_shape") ? LOG_UPSTREAM : LOG_AS_SENT;
  return {
    spots,
    explanation: `${subject} ${faults}, so it can never show that a cause is gone, however long the run. ${advice}`,
  };
}

/** Whether the source would show the finding if it came again. One without a change to the prefix is about the thinking itself. */
function isVisible({ parts, refusedBy }: ObservedFinding, spots: BlindSpot[]): boolean {
  if (refusedBy) return true;
  if (parts.length === 0) return !spots.includes("signatures");
  return !spots.some((spot) => parts.some((part) => part === spot));
}

/** Says what a blind source does show about the findings of one cause, none of which it has. */
export function describeAbsence(earlier: ObservedFinding[], { spots }: BlindSource, opportunities: Opportunity[]): string {
  if (!earlier.every((finding) => isVisible(finding, spots)))
    return "The later run's log leaves out what this cause changes, so the cause would not show there even if it remained.";
  // No thinking counts as valid in such a log, so that condition is set aside, and the others say how far the run got.
  const results = earlier.map((finding) =>
    assessExercise({ ...finding, needs: finding.needs.filter((need) => need !== "thinking") }, opportunities),
  );
  const missed = results.find(({ exercised }) => !exercised);
  if (missed) return `It does not appear in the later run, but had no chance to. ${missed.reason}`;
  return `The edit no longer appears. ${results[0]?.reason ?? ""} That is a good sign, but no proof that the thinking stayed valid.`;
}
