import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Finding, Occurrence } from "@/lib/analysis/blame/findings";
import { turnsOf } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { turnsLike } from "@/lib/analysis/read/history";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { MeteredRequest, PromptChange, RewriteReason } from "@/lib/cost/metered-request";
import { effortIn } from "@/lib/model/blocks";
import type { Effort } from "@/lib/model/vocabulary";

/** How a request differs from its parent as the prompt cache sees it, and where. */

type Change = PromptChange<Finding<Cause>>;

/** The cache reads the tools, then `system`, then the messages. Some models put other parameters before them all. */
const [START, SYSTEM] = [-2, -1];

const CACHE_NOTES: Cause[] = ["cache_only", "attribution_block", "effort_changed", "media_url_changed"];

const MODEL_CHANGED = {
  reason: "model_changed",
  label: "The model changed",
  advice: "Each model has its own cache, so a switch writes the prompt again.",
};
const EFFORT_CHANGED = {
  reason: "effort_changed",
  label: CAUSES.effort_changed.title,
  advice: "A change of top-level effort writes the prompt again. Keep it fixed.",
  from: START,
};
const COMPACTED = {
  reason: "compacted",
  label: "The history was compacted",
  advice: "A summary took the place of the cached history, which is expected.",
  from: 0,
};
const CONTEXT_EDITED = {
  reason: "context_edited",
  label: "Server-side context editing",
  advice: "Each time that context editing clears something, what follows is written again. Clear more at a time, and less often.",
  from: 0,
};
const THINKING_FORGOTTEN = {
  reason: "thinking_not_kept",
  label: "The model keeps no thinking across user turns",
  advice: "This model leaves out earlier thinking at each new user input, so what followed that thinking is written again.",
  from: 0,
};

function placeOf(path: string | null): number {
  const [part = "", index] = path?.split(".") ?? [];
  if (part === "messages") return Number(index) || 0;
  return part === "tool_choice" ? 0 : part === "system" || part === "speed" ? SYSTEM : START;
}

function reasonOf(finding: Finding<Cause>): RewriteReason<Finding<Cause>> {
  return { reason: finding.cause, label: CAUSES[finding.cause].title, finding };
}

function changeAt({ finding, path, part, changes }: Occurrence<Cause>): Change {
  // For an edit that the log does not show, the path is its first victim's. It can lie anywhere before that.
  if (finding.cause === "unexplained") return { ...reasonOf(finding), from: START };
  const paths = [path ?? part, ...changes.flatMap((change) => [change.path, change.move?.from ?? change.path])];
  return { from: paths.reduce((from, own) => Math.min(from, placeOf(own)), Infinity), ...reasonOf(finding) };
}

/** Of two in one place, the first. */
const earliest = (changes: (Change | false | null)[]): Change | null =>
  changes.reduce<Change | null>((first, change) => (change && (!first || change.from < first.from) ? change : first), null);

function editIn({ edits, loss, judgement }: AnalysedRequest, shown: Occurrence<Cause>[]): Change | null {
  const occurrences = [...new Set([...edits, ...shown.filter(({ part }) => part !== null)])];
  const changes = occurrences.toSorted((a, b) => Number(b.harmful) - Number(a.harmful)).map(changeAt);
  const { brokeCache } = loss;
  if (!brokeCache || changes.some(({ finding }) => finding === brokeCache)) return earliest(changes);
  // An earlier request showed the cause, and only now does the model lose the block.
  return earliest([...changes, { ...reasonOf(brokeCache), from: turnsOf(judgement, "troubled")[0]?.turn.from.length ?? 0 }]);
}

const topLevelEffort = ({ params, rules }: Exchange): Effort => effortIn(params) ?? rules.defaultEffort;

/** With its place, which moves when the client leaves out the messages that it stands for. */
const compactionIn = ({ history: { end } }: Exchange): string =>
  `${end?.compaction?.historyHash} ${end?.compaction?.messageIndex}`;

function forgetsThinking({ rules, history }: Exchange): boolean {
  return history.afterInput && !rules.keepsThinking && turnsLike(history.turn).some(({ thinking }) => thinking.length > 0);
}

/** `shown` holds the occurrences of all findings at this request. */
export function promptChanges(
  request: AnalysedRequest,
  shown: Occurrence<Cause>[],
): Pick<MeteredRequest<Finding<Cause>>, "modelChange" | "edit" | "cacheOnlyChange"> {
  const { exchange, link } = request;
  if (!link) return { modelChange: null, edit: null, cacheOnlyChange: null };
  const { parent } = link;
  const modelSwitch = shown.find(({ finding }) => finding.cause === "model_switch")?.finding;
  return {
    modelChange: exchange.model === parent.model ? null : modelSwitch ? reasonOf(modelSwitch) : MODEL_CHANGED,
    edit: editIn(request, shown),
    cacheOnlyChange: earliest([
      ...shown.filter(({ finding }) => CACHE_NOTES.includes(finding.cause)).map(changeAt),
      topLevelEffort(exchange) !== topLevelEffort(parent) && EFFORT_CHANGED,
      compactionIn(exchange) !== compactionIn(parent) && COMPACTED,
      exchange.contextEdited && CONTEXT_EDITED,
      forgetsThinking(exchange) && THINKING_FORGOTTEN,
    ]),
  };
}
