import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { BETAS } from "@/lib/model/betas";
import { identifyClient } from "../client";
import { canRecommend } from "../features";
import type { Remedy, Subject } from "../rule";
import { adviseOnRunnerThread, keepEdit, RESEND, resendMessages } from "./shared";

/**
 * Fixes for a client that shortens its own history to make room. The API can do that without invalidating thinking, in three ways:
 *
 *   context editing        clears old tool results   `context_management` with `clear_tool_uses_20250919`
 *   threshold compaction   summarises by itself      `context_management` with `compact_20260112`
 *   on-demand compaction   summarises when asked     `compaction`
 *
 * A request cannot have both `context_management` and `compaction`. So if one fix in a report clears results and another needs
 * summaries, both recommend the same `context_management`, and applying either or both gives a valid request.
 */

interface ContextEdit {
  type: string;
  /** Matches every dated version of `type`. */
  typePrefix: string;
  header: string;
}

const CLEARING: ContextEdit = { type: "clear_tool_uses_20250919", typePrefix: "clear_tool_uses", header: BETAS.contextEditing };
const COMPACTING: ContextEdit = { type: "compact_20260112", typePrefix: "compact_", header: BETAS.thresholdCompaction };

const KEEP_RESULTS_IN_CHAT =
  "Send old tool results as they were first sent, and shorten a long result before you first send it. OpenAI's chat shape has no standard way to let the API clear them. If you must clear some, remove all thinking after the first, and clear rarely, in large steps.";
const KEEP_HISTORY_IN_CHAT =
  "OpenAI's chat shape has no standard way to let the API write a summary, so keep the whole history until you start a new one from a summary alone.";

const readContextEdits = ({ exchange }: Subject): Json[] => asArray(asObject(exchange.params.context_management).edits);

function hasContextEdit(subject: Subject, { typePrefix }: ContextEdit): boolean {
  return readContextEdits(subject).some((edit) => String(asObject(edit).type).startsWith(typePrefix));
}

/** Undoes the client's edit, and adds the wanted context edits to those that the request already has. */
function addContextEdits(subject: Subject, advice: string, wanted: ContextEdit[]): Remedy {
  const added = wanted.filter((edit) => !hasContextEdit(subject, edit));
  const edits = [...readContextEdits(subject), ...added.map(({ type }) => ({ type }))];
  const fields: JsonObject = { context_management: { ...asObject(subject.exchange.params.context_management), edits } };
  return { advice, steps: [RESEND, { do: "set", fields }], betaHeaders: added.map(({ header }) => header) };
}

/** The fix for a client that clears old tool results itself. */
export function clearOnServer(subject: Subject, advice: string): Remedy {
  const { request, exchange, beside } = subject;
  if (identifyClient(exchange).dialect.isChat) return resendMessages(KEEP_RESULTS_IN_CHAT);
  if (!canRecommend("contextEditing", request))
    return resendMessages(
      `${advice} Context editing (\`clear_tool_uses_20250919\`) does that, but not in a message thread: send no \`thread\` with it.${adviseOnRunnerThread(subject)}`,
    );
  // A request for a summary cannot have context edits.
  if (hasContextEdit(subject, CLEARING) || isObject(exchange.params.compaction))
    return resendMessages(`${advice} Context editing (\`clear_tool_uses_20250919\`) does that.`);
  const caution = beside.asksForSummaries
    ? " Leave `context_management` out of your requests for a summary, because the API refuses the two together."
    : "";
  const alsoCompacts = beside.compactsOnServer && canRecommend("thresholdCompaction", request);
  return addContextEdits(subject, advice + caution, alsoCompacts ? [CLEARING, COMPACTING] : [CLEARING]);
}

/** The API refuses on-demand compaction in a request that has any of these settings. */
function conflictsWithCompaction({ context_management, stop_sequences, output_config, tool_choice }: JsonObject): boolean {
  const forcesTool = ["any", "tool"].includes(String(asObject(tool_choice).type));
  return Boolean(context_management || stop_sequences || asObject(output_config).format) || forcesTool;
}

/** The fix for a client that cuts or summarises old turns itself. `clientSideAdvice` says how it can safely go on doing so. */
export function compactOnServer(subject: Subject, clientSideAdvice: string): Remedy {
  const { request, exchange, beside } = subject;
  if (identifyClient(exchange).dialect.isChat) return keepEdit(subject, `${KEEP_HISTORY_IN_CHAT} ${clientSideAdvice}`);
  const clearingAdvice = "To clear only old tool results, use context editing (`clear_tool_uses_20250919`) instead.";
  if (beside.clearsOnServer && canRecommend("thresholdCompaction", request) && !isObject(exchange.params.compaction))
    return addContextEdits(
      subject,
      `Let the API write a summary when the context grows, in the same \`context_management\` that clears old tool results. The API refuses on-demand \`compaction\` together with \`context_management\`. ${clientSideAdvice}`,
      [CLEARING, COMPACTING],
    );
  const hasOnlyThreshold = !canRecommend("onDemandCompaction", request) && canRecommend("thresholdCompaction", request);
  if (hasOnlyThreshold && !isObject(exchange.params.compaction))
    return addContextEdits(subject, `Let the API write a summary when the context grows. ${clientSideAdvice}`, [COMPACTING]);
  if (!canRecommend("onDemandCompaction", request) || conflictsWithCompaction(exchange.params) || beside.clearsOnServer)
    return keepEdit(
      subject,
      `This request cannot use on-demand compaction, so keep the whole history until you start a new one from a summary alone. ${clientSideAdvice} Stripped thinking is still reported as lost. ${clearingAdvice}`,
    );
  return {
    advice: `Let the API write a summary, which keeps the thinking of later turns valid. ${clientSideAdvice} ${clearingAdvice}`,
    steps: [RESEND, { do: "compact" }],
    betaHeaders: [BETAS.onDemandCompaction],
  };
}
