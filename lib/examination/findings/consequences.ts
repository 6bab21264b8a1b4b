import type { Finding, Harm, Occurrence } from "@/lib/analysis/blame/findings";
import { counted } from "@/lib/base/words";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { Explanation } from "@/lib/causes/explain";

/**
 * What a finding did, with what the API reported kept apart from what is predicted. It counts only its own harm.
 * It follows a turn's number, so it never begins with a number itself.
 */

function harmToBlocks({ cause, severity, blocks, harms, refused }: Finding<Cause>, hypothetical: boolean): string {
  const where = (harm: Harm): { blocks: string; requests: string; one: boolean } | undefined => {
    const own = harms.get(harm);
    return (
      own && {
        blocks: counted(own.blocks.size, "thinking block"),
        requests: counted(own.requests.size, "request"),
        one: own.blocks.size === 1,
      }
    );
  };
  const all = counted(blocks.size, "thinking block");
  const [fail, were] = blocks.size === 1 ? ["fails", "was"] : ["fail", "were"];
  const [rejected, dropped, flagged, toDrop, toReject] = (
    ["rejected", "dropped", "flagged", "to_drop", "to_reject"] as const
  ).map(where);
  if (CAUSES[cause].fate && harms.size === 0) return `In all, ${all} ${were} ${CAUSES[cause].fate}.`;
  if (severity === "risk")
    return `As a result, ${all} ${fail} to match. No check applies here yet, so this will break on migration.`;

  const failing = `As a result, ${all} ${fail} the check`;
  const reported = [
    rejected && `rejected ${rejected.requests} with a 400`,
    dropped && `dropped ${dropped.blocks} on ${dropped.requests}`,
    flagged && `flagged ${flagged.blocks} on ${flagged.requests} and let ${flagged.one ? "it" : "them"} through`,
  ].filter(Boolean);
  if (reported.length > 0) return `${dropped || flagged ? "" : `${failing}. `}The API ${reported.join(", and ")}.`;
  if (harms.has("contradicted")) return `${failing} by the log, but the API's answers do not bear that out: look downstream.`;
  if (toDrop)
    return `We predict that ${toDrop.blocks} ${hypothetical ? "would be" : toDrop.one ? "was" : "were"} dropped on ${toDrop.requests}.`;
  if (toReject) {
    const fits = !hypothetical && [...(harms.get("to_reject")?.requests ?? [])].some((exchange) => exchange.refused);
    return `${failing}, which ${fits ? "fits the error on" : "means a 400 on"} ${toReject.requests}.`;
  }
  if (harms.has("undetermined"))
    return `${failing}. The API took the requests, and this log does not show whether it dropped that thinking or let it pass.`;
  return refused.size > 0 ? "" : `${failing}. The API let that pass here; on an account that enforces the check it is a 400.`;
}

function foresight({ foreseen }: Finding<Cause>, { part }: Occurrence<Cause>): string {
  const requests = counted(foreseen.size, "request");
  if (!part) return `We predict that the target refuses ${requests} with a 400.`;
  const dropping = [...foreseen].every(({ mismatchBehavior }) => mismatchBehavior === "drop_block");
  return `The logged model did not think there, but the target does. We predict that its thinking ${dropping ? "is dropped" : "gets a 400"} on ${requests}.`;
}

export function describeConsequence(
  finding: Finding<Cause>,
  occurrence: Occurrence<Cause>,
  { effect }: Explanation,
  hypothetical: boolean,
): string {
  const { blocks, harms, foreseen } = finding;
  // The sentence about its blocks counts the requests that were rejected over one.
  const refused = [...finding.refused].filter((exchange) => !harms.get("rejected")?.requests.has(exchange));
  const harm = [
    blocks.size > 0 && harmToBlocks(finding, hypothetical),
    refused.length > 0 && `The API refused ${counted(refused.length, "request")} with a 400.`,
    foreseen.size > 0 && blocks.size === 0 && foresight(finding, occurrence),
  ].filter(Boolean);
  if (harm.length > 0) return harm.join(" ");
  if (occurrence.harmful) return "The API named no block that the logged request has.";
  return effect() ?? (occurrence.part ? "No replayed thinking block came after it, so none was harmed." : "");
}
