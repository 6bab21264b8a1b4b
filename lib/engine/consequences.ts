import type { Conversation } from "@/lib/analysis/analyse";
import type { Finding } from "@/lib/analysis/blame/findings";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { Explanation } from "@/lib/causes/explain";
import { sumOf } from "@/lib/model/maps";
import { counted } from "@/lib/model/words";
import type { Examination } from "./examine";
import type { BlockRun } from "./types";

/** The number of a conversation's requests that lie in any of the runs. */
function requestsIn(runs: BlockRun[], { requests }: Conversation): number {
  const sorted = runs.toSorted((a, b) => a.from - b.from);
  let [next, coveredTo] = [0, -1];
  return sumOf(requests, ({ index }) => {
    for (let run = sorted[next]; run && run.from <= index; run = sorted[++next]) coveredTo = Math.max(coveredTo, run.to);
    return Number(index <= coveredTo);
  });
}

/** For a finding that cost no block. */
export function effectOf({ severity, occurrences }: Finding<Cause>, { effect }: Explanation): string {
  if (severity === "break" && occurrences[0]?.part) return "The API named no block that the logged request has.";
  return effect() ?? (occurrences[0]?.part ? "No replayed thinking block came after it, so none was harmed." : "");
}

/** What a finding did to the blocks, with what the API reported kept apart from what is predicted. */
export function harmDone(
  finding: Finding<Cause>,
  conversation: Conversation,
  { timeline, requests, target }: Examination,
): string {
  const { cause, severity, blocks } = finding;
  const tracks = [...blocks].map((block) => timeline.trackOf(conversation, block)?.runs ?? []);
  const where = (holds: (run: BlockRun) => boolean): { blocks: string; requests: string; one: boolean } | null => {
    const hit = tracks.map((runs) => runs.filter(holds)).filter((runs) => runs.length > 0);
    if (hit.length === 0) return null;
    const count = requestsIn(hit.flat(), conversation);
    return { blocks: counted(hit.length, "thinking block"), requests: counted(count, "request"), one: hit.length === 1 };
  };
  const all = counted(blocks.size, "thinking block");
  const [fail, were] = blocks.size === 1 ? ["fails", "was"] : ["fail", "were"];
  if (CAUSES[cause].fate) return `${all} ${were} ${CAUSES[cause].fate}.`;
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
