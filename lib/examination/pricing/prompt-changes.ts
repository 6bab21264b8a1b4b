import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Finding, Occurrence } from "@/lib/analysis/blame/findings";
import { listJudgedTurns } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { asObject } from "@/lib/base/json";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { IN_SYSTEM, IN_TOOLS } from "@/lib/cost/cache/prompt";
import { REASONS } from "@/lib/cost/cache/reasons";
import type { MeteredRequest, PromptChange, RewriteReason } from "@/lib/cost/metered-request";
import type { Effort } from "@/lib/model/api-terms";
import { readEffortSetting } from "@/lib/model/blocks";
import type { PromptContents } from "@/lib/model/cache-rules";

/**
 * Finds how a request differs from its parent as the prompt cache sees it. The cache is written again from the earliest change
 * onward, so `lib/cost` needs each change's position to decide which cause pays for the rewrite.
 */

type CacheChange = PromptChange<Finding<Cause>>;

/** Some models put other parameters before the tools, so a change in one may lose everything. */
const START = IN_TOOLS;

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
  isDoubtful: true,
};
const CONTEXT_EDITED = {
  reason: "context_edited",
  label: "Server-side context editing",
  advice: "Each time that context editing clears something, what follows is written again. Clear more at a time, and less often.",
  from: 0,
  isDoubtful: true,
};
const THINKING_FORGOTTEN = {
  reason: "thinking_not_kept",
  label: "The model keeps no thinking across user turns",
  advice: "This model leaves out earlier thinking at each new user input, so what followed that thinking is written again.",
};
const IMAGES_CHANGED = {
  reason: "images_changed",
  label: "The first image came, or the last one went",
  advice: "The API writes the messages again when a prompt begins or ceases to hold any image.",
  from: 0,
};
const CITATIONS_CHANGED = {
  reason: "citations_changed",
  label: "Citations were switched on or off",
  advice: "Citations add to the system prompt, so switching them writes everything after the tools again.",
  from: IN_SYSTEM,
};
const FIRST_INLINE_TOOL = {
  reason: "first_inline_tool",
  label: "The first tool was defined in a message",
  advice: "That writes the whole prompt again if `tools` has no undeferred tool. Send at least one from the start.",
  from: START,
};

/** The label of each reason for a rewrite that no finding bears, by the reason's id. */
export const REWRITE_REASON_LABELS: ReadonlyMap<string, string> = new Map(
  [
    ...Object.values(REASONS),
    ...[MODEL_CHANGED, EFFORT_CHANGED, COMPACTED, CONTEXT_EDITED],
    ...[THINKING_FORGOTTEN, IMAGES_CHANGED, CITATIONS_CHANGED, FIRST_INLINE_TOOL],
  ].map(({ reason, label }) => [reason, label]),
);

/** Returns where in the cached prompt a path lies: `messages.4.content.0` is 4, and `tools.1` is `START`. */
function findCachePosition(path: string | null): number {
  const [part = "", index] = path?.split(".") ?? [];
  if (part === "messages") return Number(index) || 0;
  if (part === "tool_choice") return 0;
  return part === "system" || part === "speed" ? IN_SYSTEM : START;
}

function toRewriteReason(finding: Finding<Cause>): RewriteReason<Finding<Cause>> {
  return { reason: finding.cause, label: CAUSES[finding.cause].title, finding };
}

function toCacheChange({ finding, path, part, changes }: Occurrence<Cause>): CacheChange {
  // If the log does not show the edit, `path` is that of the first block that failed. The edit can be anywhere before it.
  if (CAUSES[finding.cause].cacheLoss === "from_start") return { ...toRewriteReason(finding), from: START };
  const paths = [path ?? part, ...changes.flatMap((change) => [change.path, change.move?.from ?? change.path])];
  const from = paths.reduce((earliest, changedPath) => Math.min(earliest, findCachePosition(changedPath)), Infinity);
  return { from, ...toRewriteReason(finding) };
}

/** `cache_only` also reports differences that the API does not document as losing the cache, and marks them `isGuess`. */
function isCertainCacheLoss({ finding: { cause }, detail }: Occurrence<Cause>): boolean {
  return cause === "effort_changed" || (cause === "cache_only" && !asObject(detail).isGuess);
}

/** Of several changes at the same position, returns the first in the list. */
function pickEarliest(changes: (CacheChange | false)[]): CacheChange | null {
  let earliest: CacheChange | null = null;
  for (const change of changes) if (change && (!earliest || change.from < earliest.from)) earliest = change;
  return earliest;
}

/** Finds the earliest edit or loss of thinking. At the same position, a harmful edit wins over a harmless one. */
function findEarliestEdit({ edits, loss, judgement }: AnalysedRequest, occurrences: Occurrence<Cause>[]): CacheChange | null {
  const inPrefix = [...new Set([...edits, ...occurrences.filter(({ part }) => part !== null)])];
  const changes = inPrefix.toSorted((a, b) => Number(b.harmful) - Number(a.harmful)).map(toCacheChange);
  const { brokeCache } = loss;
  if (!brokeCache || changes.some(({ finding }) => finding === brokeCache)) return pickEarliest(changes);
  // The edit was made in an earlier request, but the block is dropped only now, which changes the prompt at that block.
  const [firstTroubled] = listJudgedTurns(judgement, "troubled");
  return pickEarliest([...changes, { ...toRewriteReason(brokeCache), from: firstTroubled?.turn.from.length ?? 0 }]);
}

const getTopLevelEffort = ({ params, rules }: Exchange): Effort => readEffortSetting(params) ?? rules.defaultEffort;

/** Identifies the latest compaction, with its position, which moves when the client leaves out the summarised messages. */
function getCompactionKey({ history: { end } }: Exchange): string {
  return `${end?.compaction?.historyHash} ${end?.compaction?.messageIndex}`;
}

/** Some models discard all earlier thinking whenever the user sends new input. The change is at the first that the parent still had. */
function findForgottenThinking({ rules, history }: Exchange, parent: Exchange): CacheChange | false {
  if (rules.keepsThinking || !history.afterInput) return false;
  const messages = listMessages(parent.history);
  const lastInput = messages.findLastIndex(({ newInput }) => newInput);
  const from = messages.findIndex(({ blocks }, index) => index > lastInput && blocks.some(({ kind }) => kind === "thinking"));
  return from >= 0 && { ...THINKING_FORGOTTEN, from };
}

function addsFirstInlineTool({ tools, history }: Exchange, parent: Exchange): boolean {
  return (
    Boolean(getTraits(history).inlineTool) &&
    !getTraits(parent.history).inlineTool &&
    tools.tools.every(({ deferred }) => deferred)
  );
}

function explainModelChange(occurrences: Occurrence<Cause>[]): RewriteReason<Finding<Cause>> {
  const modelSwitch = occurrences.find(({ finding }) => CAUSES[finding.cause].cacheLoss === "model_change");
  return modelSwitch ? toRewriteReason(modelSwitch.finding) : MODEL_CHANGED;
}

/** `occurrences` are those of all findings at this request. `before` and `after` describe the parent's prompt and this one. */
export function findPromptChanges(
  request: AnalysedRequest,
  occurrences: Occurrence<Cause>[],
  { before, after }: Partial<Record<"before" | "after", PromptContents | null>>,
): Pick<MeteredRequest<Finding<Cause>>, "modelChange" | "edit" | "cacheOnlyChange"> {
  const { exchange, link } = request;
  if (!link) return { modelChange: null, edit: null, cacheOnlyChange: null };
  const { parent } = link;
  const differs = (trait: keyof PromptContents): boolean => Boolean(before && after && before[trait] !== after[trait]);
  const ofFindings = occurrences
    .filter(({ finding }) => CAUSES[finding.cause].cacheLoss === "cache_only")
    .map((occurrence) => ({ isDoubtful: !isCertainCacheLoss(occurrence), ...toCacheChange(occurrence) }));
  // A difference that only might lose the cache is not blamed beside one that is sure to.
  const certain = pickEarliest([
    ...ofFindings.filter(({ isDoubtful }) => !isDoubtful),
    getTopLevelEffort(exchange) !== getTopLevelEffort(parent) && EFFORT_CHANGED,
    findForgottenThinking(exchange, parent),
    differs("hasImages") && IMAGES_CHANGED,
    differs("hasCitations") && CITATIONS_CHANGED,
    addsFirstInlineTool(exchange, parent) && FIRST_INLINE_TOOL,
  ]);
  return {
    modelChange: exchange.model === parent.model ? null : explainModelChange(occurrences),
    edit: findEarliestEdit(request, occurrences),
    cacheOnlyChange: pickEarliest([
      ...(certain ? [certain] : ofFindings),
      getCompactionKey(exchange) !== getCompactionKey(parent) && COMPACTED,
      exchange.contextEdited && CONTEXT_EDITED,
    ]),
  };
}
