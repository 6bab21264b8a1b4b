import type { Conversation } from "@/lib/analysis/analyse";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Cause } from "@/lib/model/causes";
import { sumOf } from "@/lib/model/maps";
import { type ModelRules, TABLE_DATE } from "@/lib/model/model-table";
import { rulesOf } from "@/lib/model/models";
import { counted } from "@/lib/model/words";
import type { BlockRun } from "@/lib/report/session-view";
import type { Examination } from "./examine";

const REFUSED = "The model answers that with a 400.";

/** For findings that cost no block. */
const MEANINGS: Partial<Record<Cause, string>> = {
  forced_tool_choice: REFUSED,
  prefill: REFUSED,
  clear_at_with_tool_changes: "The API refuses that.",
  system_message_in_tool_call: "The API refuses a message between a tool call and its result.",
  all_tools_deferred: "The API needs at least one tool that is not deferred.",
  priority_tier: "The model is not offered on it.",
  effort_changed: "That rewrites the prompt cache and harms no thinking.",
  cache_only: "That costs prompt cache and no thinking.",
  media_url_changed: "The API compares the bytes behind it, which a log cannot show.",
  attribution_block: "Anthropic's own endpoint removes that block; this host may not.",
  thinking_text_edited: "Its signature is intact. The documentation says that this is refused, though live requests have passed.",
  report_disagrees: "We predicted a failure that the API did not report. Something downstream may have changed the request.",
  rejected_body_resent: "It fails the same way every time.",
};

/** The number of a conversation's requests that lie in any of the runs. */
function requestsIn(runs: BlockRun[], { requests }: Conversation): number {
  const sorted = runs.toSorted((a, b) => a.from - b.from);
  let [next, coveredTo] = [0, -1];
  return sumOf(requests, ({ index }) => {
    for (let run = sorted[next]; run && run.from <= index; run = sorted[++next]) coveredTo = Math.max(coveredTo, run.to);
    return Number(index <= coveredTo);
  });
}

function modelCaveat({ caveat }: ModelRules): string {
  return (
    caveat ??
    `Its prefixes are compared as if it checked them, with no model drop predicted and no price (table of ${TABLE_DATE}).`
  );
}

/** What a finding did to the blocks, with what the API reported kept apart from what is predicted. */
export function consequenceOf(finding: Finding, conversation: Conversation, { timeline, requests, target }: Examination): string {
  const { cause, severity, blocks, occurrences } = finding;
  if (cause === "model_unconfirmed") return modelCaveat(rulesOf(occurrences[0]?.detail ?? null));
  if (blocks.size === 0) {
    if (severity === "break") return "The API named no block that the logged request has.";
    return MEANINGS[cause] ?? (occurrences[0]?.part ? "No replayed thinking block came after it, so none was harmed." : "");
  }

  const tracks = [...blocks].map((block) => timeline.trackOf(conversation, block)?.runs ?? []);
  const where = (holds: (run: BlockRun) => boolean): { blocks: string; requests: string; one: boolean } | null => {
    const hit = tracks.map((runs) => runs.filter(holds)).filter((runs) => runs.length > 0);
    if (hit.length === 0) return null;
    const count = requestsIn(hit.flat(), conversation);
    return { blocks: counted(hit.length, "thinking block"), requests: counted(count, "request"), one: hit.length === 1 };
  };
  const all = counted(blocks.size, "thinking block");
  const [fail, were] = blocks.size === 1 ? ["fails", "was"] : ["fail", "were"];
  if (cause === "thinking_stripped") return `${all} ${were} left out.`;
  if (severity === "risk") return `${all} ${fail} to match. No check applies here yet, so this will break on migration.`;

  const wasRefused = (run: BlockRun): boolean => run.fate === "rejected" && requests[run.from]?.exchange.kind === "error";
  const rejected = target === null ? where((run) => run.reported === "rejected") : null;
  const dropped = where((run) => run.reported === "dropped");
  const flagged = where((run) => run.reported === "flagged");
  const reported = [
    rejected && `rejected ${rejected.requests} with a 400`,
    dropped && `dropped ${dropped.blocks} on ${dropped.requests}`,
    flagged && `flagged ${flagged.blocks} on ${flagged.requests} and let ${flagged.one ? "it" : "them"} through`,
  ].filter(Boolean);
  if (reported.length > 0) return `The API ${reported.join(", and ")}.`;

  const failing = `${all} ${fail} the check`;
  const contradicted = where((run) => run.disagrees === true);
  if (contradicted) return `${failing} by the log, but the API's answers do not bear that out: look downstream.`;
  const toDrop = where((run) => run.fate === "dropped");
  if (toDrop) return `We predict that ${toDrop.blocks} ${toDrop.one ? "was" : "were"} dropped on ${toDrop.requests}.`;
  const toReject = where((run) => run.fate === "rejected");
  if (toReject)
    return `${failing}, which ${target === null && where(wasRefused) ? "fits the error on" : "means a 400 on"} ${toReject.requests}.`;
  return `${failing}. The API let that pass here; on an account that enforces the check it is a 400.`;
}
