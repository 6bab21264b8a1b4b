import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type JudgedBlock, listJudgedBlocks } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { History } from "@/lib/analysis/read/history/nodes";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { asArray, asObject, asString, type JsonObject } from "@/lib/base/json";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { formatBlockPath } from "@/lib/model/blocks";
import { canUseBlockBinding, hasPrefixCheck } from "@/lib/model/models";
import { TOKEN_COUNTING_FIELDS } from "@/lib/model/token-counting";

/** Turns a logged request into a token count in `error` mode, and says how the API should refuse that. */

export interface ExpectedRefusal {
  /** The body of the token count, with null in place of `system`, `tools` and `messages`. */
  settings: JsonObject;
  /** These come from the log, and can be any text. */
  betas: string[];
  /** The request had thinking off, which rules out `error` mode, so `settings` has it on. */
  turnsThinkingOn: boolean;
  /** The first block that fails, as in the request. */
  path: string;
  /** The same block as the API's error counts it. */
  errorPath: string;
  verdict: "prefix_mismatch" | "bad_signature";
  hasEmptySignature: boolean;
  /** Whether the API has to accept an earlier block before it gets to this one. */
  followsIntactBlock: boolean;
  /** The earlier blocks whose verdict is `unknown`, as an error counts them. The API may refuse any of them first. */
  unknownErrorPaths: string[];
  /** In another account the API drops the block silently, and does not check it. */
  isTiedToAccount: boolean;
}

/** Returns the inverse of `toPathAsSent`. An error counts a system-role message, or a repeated role, as part of the message before. */
function createErrorPathLookup(history: History): (block: JudgedBlock) => string {
  let role: string | null = null;
  let mergedIndex = -1;
  let blocksBefore = 0;
  const starts = listMessages(history).map((message) => {
    if (mergedIndex < 0 || (message.role !== "system" && message.role !== role)) {
      role = message.role;
      mergedIndex++;
      blocksBefore = 0;
    }
    const start = { mergedIndex, blocksBefore };
    blocksBefore += message.blockCount;
    return start;
  });
  return ({ placed: { messageIndex, thinking, path } }) => {
    const start = starts[messageIndex];
    return start ? formatBlockPath(start.mergedIndex, start.blocksBefore + thinking.contentIndex) : path;
  };
}

/** For a log without headers: the beta headers that the request must have had. */
function inferBetas({ params, history }: Exchange): string[] {
  const traits = getTraits(history);
  const hasContextEdit = (prefix: string): boolean =>
    asArray(asObject(params.context_management).edits).some((edit) => asString(asObject(edit).type)?.startsWith(prefix));
  return [
    traits.turnScoped && BETAS.clearAt,
    traits.perMessageEffort && BETAS.perMessageEffort,
    traits.toolChange && (traits.inlineTool ? BETAS.inlineTools : BETAS.toolChanges),
    (traits.signedCompaction || params.compaction) && BETAS.onDemandCompaction,
    hasContextEdit("compact_") && BETAS.thresholdCompaction,
    hasContextEdit("clear_") && BETAS.contextEditing,
    asObject(params.thinking).display === "updates" && BETAS.displayUpdates,
  ].filter((header) => typeof header === "string");
}

function listBetas(exchange: Exchange): string[] {
  const betas = exchange.logged.betas ?? inferBetas(exchange);
  return hasBeta(betas, BETAS.bindingControls) ? betas : [...betas, BETAS.bindingControls];
}

/** No setting is part of a block's prefix, so none of these changes can make a block fail. */
function buildSettings({
  params,
  fellBack,
  model,
  logged,
  rules,
}: Exchange): Pick<ExpectedRefusal, "settings" | "turnsThinkingOn"> {
  const settings = Object.fromEntries(Object.entries(params).filter(([field]) => TOKEN_COUNTING_FIELDS.has(field)));
  // The verdicts are for the model that served the request, and token counting has no fallbacks.
  settings.model = fellBack ? model : (logged.model ?? model);
  // A model without the prefix check has no `error` mode, and refuses a damaged signature anyway.
  if (!hasPrefixCheck(rules)) return { settings, turnsThinkingOn: false };
  const thinking = asObject(params.thinking);
  const turnsThinkingOn = !canUseBlockBinding(thinking.type, rules);
  const binding = { ...asObject(thinking.block_binding), prefix_mismatch_behavior: "error" };
  settings.thinking = { type: "adaptive", ...(!turnsThinkingOn && thinking), block_binding: binding };
  return { settings, turnsThinkingOn };
}

/** `victim` is the request's first failing block. */
export function describeExpectedRefusal({ exchange, judgement }: AnalysedRequest, victim: JudgedBlock): ExpectedRefusal {
  const blocks = listJudgedBlocks(judgement);
  const earlier = blocks.slice(0, blocks.indexOf(victim)).filter(({ skipped }) => !skipped);
  const findErrorPath = createErrorPathLookup(exchange.history);
  return {
    ...buildSettings(exchange),
    betas: listBetas(exchange),
    path: victim.placed.path,
    errorPath: findErrorPath(victim),
    verdict: victim.verdict === "bad_signature" ? "bad_signature" : "prefix_mismatch",
    hasEmptySignature: victim.placed.thinking.signature === "",
    followsIntactBlock: earlier.some(({ verdict }) => verdict === "valid" || verdict === "unknown"),
    unknownErrorPaths: earlier.filter(({ verdict }) => verdict === "unknown").map(findErrorPath),
    isTiedToAccount: (victim.block.reply.producer ?? exchange).rules.tiedToAccount,
  };
}
