import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Examination } from "@/lib/engine/examine";
import { CAUSE_TITLES, type Cause } from "@/lib/model/causes";
import { textOfContent } from "@/lib/model/content-text";
import { rulesOf } from "@/lib/model/models";
import { counted, excerpt, whole } from "@/lib/model/words";
import { type Naming, nameChange, named } from "./name-change";

/** Sentences for the causes whose occurrences carry a `detail`. */
const DETAILED: Partial<Record<Cause, (detail: string) => string>> = {
  signature_damaged: (damage) => `A signature ${damage}`,
  unexplained: () => "The API reported a mismatch in a block whose origin is not in the log",
  model_switch: (model) => `The switch to ${model} made earlier thinking unreadable`,
  account_mismatch: (reason) =>
    `Thinking was sent ${reason.startsWith("end_user") ? "for another end user" : "from another organisation"}`,
  thinking_config_refused: (type) => `Thinking is set to "${type}", which the model refuses`,
  sampling_parameters: (name) => `${name} is set, which the model refuses`,
  block_binding_misused: (how) => `block_binding was sent ${how}`,
  beta_header_missing: (header) => `A feature was sent without its beta header ${header}`,
  effort_changed: (change) => `Top-level effort changed ${change}`,
  fallback_not_allowed: (model) => `${model} is not an allowed fallback for this model`,
  single_tool_calls: (turns) => `${turns} turns in a row made one tool call each`,
  progress_text_hidden: (turns) => `${turns} tool turns in a row showed no progress text`,
  cache_only: (what) => `${what} changed`,
  report_unrecognised: (entry) => `The API reported something that this version does not know: ${entry}`,
  model_unconfirmed: (model) =>
    rulesOf(model).caveat ? `The rules for ${model} are not confirmed` : `The model ${model} is not in the model table`,
};

function nameToolChanges({ changes, between }: Occurrence): Naming | null {
  if (!between) return null;
  const [before, after] = [between[0].exchange.tools.tools.length, between[1].exchange.tools.tools.length];
  const became = `${counted(before, "tool")} became ${whole(after)}`;
  if (after === 0) return named("emptied", "All tools were taken away", became);
  if (changes.length < 2) return null;
  const kinds = new Set(changes.map((change) => change.kind));
  const general = kinds.size === 1 && changes[0] ? nameChange(changes[0]) : named("mixed", "Tools were added, removed or edited");
  return { ...general, specific: before === after ? `${whole(changes.length)} entries of the tool list changed` : became };
}

/** Some SDK layers move a system-role message into `system`. */
function wasHoisted({ changes, between }: Occurrence): boolean {
  if (!between) return false;
  const [old, current] = [changes.flatMap(({ before }) => before), changes.flatMap(({ after }) => after)].map(textOfContent);
  for (let placed = between[0].end; placed; placed = placed.previous) {
    const text = placed.content.role === "system" ? textOfContent([placed.content]) : "";
    if (text !== "" && current?.includes(text) && !old?.includes(text)) return true;
  }
  return false;
}

function nameRefusals({ finding }: Occurrence): Naming {
  const categories = new Set(finding.occurrences.map(({ detail }) => excerpt(detail ?? "", 40)));
  const specific = `The model refused ${counted(finding.occurrences.length, "request")} (category: ${[...categories].slice(0, 5).join(", ")})`;
  return named("", CAUSE_TITLES.refusal, specific);
}

/** Says what kind of change an occurrence is, where that can be told. */
export function nameOccurrence(occurrence: Occurrence, { requestOf }: Examination): Naming {
  const { finding, changes, detail, exchange } = occurrence;
  const { cause } = finding;
  if (cause === "refusal") return nameRefusals(occurrence);
  if (cause === "system_changed" && wasHoisted(occurrence))
    return named("hoisted", "A system-role message was hoisted into the system prompt");
  if (cause === "thinking_stripped") {
    const { repeats, judgement } = requestOf(exchange);
    if (repeats?.logged.response?.status === 400 && !judgement.last?.replayed)
      return named("after_400", "A retry stripped all thinking after a 400");
  }
  const ofTools = cause === "tools_changed" ? nameToolChanges(occurrence) : null;
  if (ofTools) return ofTools;
  if (changes[0]) return nameChange(changes[0]);
  return named("", CAUSE_TITLES[cause], detail === null ? undefined : DETAILED[cause]?.(excerpt(detail, 160)));
}
