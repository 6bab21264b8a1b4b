import type { Finding, Harm, Occurrence } from "@/lib/analysis/blame/findings";
import { formatCount } from "@/lib/base/words";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { Explanation } from "@/lib/causes/explain";
import { hasCaveat } from "@/lib/log/log";

/**
 * Writes the second half of a finding's message: the harm that this finding did. What the API reported ("The API dropped…") is
 * kept apart from what the engine infers ("We predict…"). The text follows "…at turn 3.", so it never starts with a number.
 */

/** How many blocks suffered one kind of harm, and in how many requests. */
interface Extent {
  blocks: number;
  requests: number;
}

function measureHarm({ harms }: Finding<Cause>, harm: Harm): Extent | undefined {
  const harmed = harms.get(harm);
  return harmed && { blocks: harmed.blocks.size, requests: harmed.requests.size };
}

const formatBlocks = (count: number): string => formatCount(count, "thinking block");
const formatRequests = (count: number): string => formatCount(count, "request");
const pickByCount = (count: number, singular: string, plural: string): string => (count === 1 ? singular : plural);

/** Says why the finding's blocks fail. The result has no full stop, so that a clause can follow. */
function describeFailure({ cause, blocks: { size } }: Finding<Cause>): string {
  const subject = `As a result, ${formatBlocks(size)}`;
  if (cause === "signature_damaged") return `${subject} ${pickByCount(size, "has", "have")} no valid signature`;
  if (cause === "model_switch") return `${subject} cannot be read by this model`;
  const mismatch = pickByCount(size, "matches the conversation that it was", "match the conversation that they were");
  return `${subject} no longer ${mismatch} signed for`;
}

/** Each request may have lost other blocks, so with several of both this does not claim that every request lost them all. */
function describeDrops({ blocks, requests }: Extent): string {
  const loss = `As a result, ${formatBlocks(blocks)} ${pickByCount(blocks, "was", "were")} lost.`;
  if (requests === 1) return `${loss} The API dropped ${pickByCount(blocks, "it", "them")} from 1 request.`;
  return `${loss} The API dropped ${pickByCount(blocks, "it", "one or more of them")} from each of ${formatRequests(requests)}.`;
}

/** Returns undefined if the API reported nothing about the finding's blocks. */
function describeReportedHarm(finding: Finding<Cause>): string | undefined {
  const dropped = measureHarm(finding, "dropped");
  const flagged = measureHarm(finding, "flagged");
  const rejected = measureHarm(finding, "rejected");
  if (!dropped && !flagged && !rejected) return undefined;

  const sentences = [dropped ? describeDrops(dropped) : `${describeFailure(finding)}.`];
  if (rejected) sentences.push(`The API ${dropped ? "also " : ""}rejected ${formatRequests(rejected.requests)} with a 400.`);
  if (flagged) {
    const pronoun = pickByCount(flagged.blocks, "it", "them");
    const object = !dropped && flagged.blocks === finding.blocks.size ? pronoun : formatBlocks(flagged.blocks);
    sentences.push(`The API flagged ${object} in ${formatRequests(flagged.requests)}, but let ${pronoun} through.`);
  }
  return sentences.join(" ");
}

function describePredictedHarm(finding: Finding<Cause>, hasTarget: boolean): string {
  const { harms, refused } = finding;
  const failure = describeFailure(finding);
  if (harms.has("contradicted"))
    return `${failure}, going by the log. The API's answers do not bear that out, so look downstream of this log for something that changes the requests.`;

  const toDrop = measureHarm(finding, "to_drop");
  if (toDrop) {
    const verb = hasTarget ? "would be" : pickByCount(toDrop.blocks, "was", "were");
    return `We predict that ${formatBlocks(toDrop.blocks)} ${verb} dropped on ${formatRequests(toDrop.requests)}.`;
  }
  const toReject = harms.get("to_reject");
  if (toReject) {
    const wasRefused = !hasTarget && [...toReject.requests].some((exchange) => exchange.refused);
    return `${failure}, which ${wasRefused ? "fits the error on" : "means a 400 on"} ${formatRequests(toReject.requests.size)}.`;
  }
  if (harms.has("undetermined"))
    return `${failure}. The API accepted the requests, and this log does not show whether it dropped that thinking or let it pass.`;
  if (refused.size > 0) return "";
  return `${failure}. The API let that pass here, but an account that enforces signatures gets a 400.`;
}

function describeHarmToBlocks(finding: Finding<Cause>, hasTarget: boolean): string {
  const { cause, severity, blocks, harms } = finding;
  if (CAUSES[cause].blocksLostBy === "client" && harms.size === 0)
    return `In all, ${formatBlocks(blocks.size)} ${pickByCount(blocks.size, "was", "were")} left out.`;
  if (severity === "risk")
    return `${describeFailure(finding)}. The API does not verify signatures here yet, so this will break on migration to a model that verifies them.`;
  return describeReportedHarm(finding) ?? describePredictedHarm(finding, hasTarget);
}

/** Describes what the target model would do with requests in which no logged block failed. */
function describeTargetHarm({ foreseen }: Finding<Cause>, { part }: Occurrence<Cause>): string {
  const requests = formatRequests(foreseen.size);
  if (!part) return `We predict that the target refuses ${requests} with a 400.`;
  const isDropped = [...foreseen].every(({ mismatchBehavior }) => mismatchBehavior === "drop_block");
  return `The logged model did not think there, but the target does. We predict that its thinking ${isDropped ? "is dropped" : "gets a 400"} on ${requests}.`;
}

export function describeConsequence(
  finding: Finding<Cause>,
  occurrence: Occurrence<Cause>,
  { effect }: Explanation,
  hasTarget: boolean,
): string {
  const { blocks, harms, foreseen } = finding;
  // Requests that were rejected over a block are counted in the sentence about the blocks.
  const otherRefusals = [...finding.refused].filter((exchange) => !harms.get("rejected")?.requests.has(exchange));
  const sentences = [
    blocks.size > 0 && describeHarmToBlocks(finding, hasTarget),
    otherRefusals.length > 0 && `The API refused ${formatRequests(otherRefusals.length)} with a 400.`,
    foreseen.size > 0 && blocks.size === 0 && describeTargetHarm(finding, occurrence),
  ].filter(Boolean);
  if (sentences.length > 0) return sentences.join(" ");
  if (occurrence.harmful) return "The API named no block that the logged request has.";
  if (occurrence.part && hasCaveat(occurrence.exchange.logged, "thinking_removed"))
    return "This log leaves out all thinking, so it cannot show whether any was harmed.";
  return effect() ?? (occurrence.part ? "No thinking that was sent back came after it, so none was harmed." : "");
}
