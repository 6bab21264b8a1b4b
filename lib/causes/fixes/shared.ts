import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { BETAS } from "@/lib/model/betas";
import { offers } from "../features";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";

/** The parts of fixes that several causes share. None of them quotes text that an edit took out, as it may be a secret. */

export const RESEND: FixStep = { do: "resend", part: "messages" };

export const IF_DELIBERATE = "If text was taken out on purpose, the removal stays and all thinking after it must go.";

export const WITHDRAWAL = "<say here which earlier instruction no longer applies>";

export const REPLAY_AS_RETURNED =
  "Store each reply's `content` array as it was returned, and replay that: every block, in order.";

export const JOIN_PIECES =
  "Join the pieces into the one block that the reply had, with all its text and its signature. When you assemble a stream, add every `thinking_delta` and the `signature_delta` to the block with the same `index`.";

export const asSentBefore = (advice: string): Remedy => ({ advice, steps: [RESEND] });

/** Sends each part that changed as it was. */
export function storeAsSent({ changes }: Subject, advice: string): Remedy {
  return { advice, steps: [...new Set(changes.map(({ part }) => part))].map((part) => ({ do: "resend", part })) };
}

/** The edit stands, so the thinking after it cannot. */
export function keepEdit({ changes }: Subject, advice: string): Remedy {
  const fromMessage = Math.max(
    0,
    changes.reduce((first, { messageIndex }) => Math.min(first, messageIndex), Infinity),
  );
  return { advice, steps: changes.length > 0 ? [{ do: "drop_thinking", fromMessage }] : [] };
}

export const asUserText = (text: string): FixStep => ({ do: "add_to_user", blocks: [{ type: "text", text }] });

/** In the strongest form that the model takes. The text must be the operator's: ours, or from `system` or a system-role message. */
export function instruction(text: string, request: AnalysedRequest): FixStep {
  return offers("systemMessages", request) ? { do: "append", message: { role: "system", content: text } } : asUserText(text);
}

/** The same, for one turn. */
export function reminder(text: string, request: AnalysedRequest): Required<Pick<Remedy, "steps" | "betaHeaders">> {
  if (!offers("turnScoped", request)) return { steps: [asUserText(text)], betaHeaders: [] };
  return {
    steps: [{ do: "append", message: { role: "system", clear_at: "next_user_message", content: text } }],
    betaHeaders: [BETAS.clearAt],
  };
}

const CLEARING = { type: "clear_tool_uses_20250919", prefix: "clear_tool_uses", header: BETAS.contextEditing };
const COMPACTING = { type: "compact_20260112", prefix: "compact_", header: BETAS.thresholdCompaction };
type ContextEdit = typeof CLEARING | typeof COMPACTING;

const ownEditsOf = ({ exchange }: Subject): Json[] => asArray(asObject(exchange.params.context_management).edits);
const uses = (subject: Subject, { prefix }: ContextEdit): boolean =>
  ownEditsOf(subject).some((edit) => String(asObject(edit).type).startsWith(prefix));
const canCompactAtThreshold = ({ request }: Subject): boolean => offers("thresholdCompaction", request);

/** The request's own context edits stay. Two fixes that both need the server get the same list, so neither replaces the other's. */
function withContextEdits(subject: Subject, advice: string, wanted: ContextEdit[]): Remedy {
  const added = wanted.filter((edit) => !uses(subject, edit));
  const edits = [...ownEditsOf(subject), ...added.map(({ type }) => ({ type }))];
  const fields: JsonObject = { context_management: { ...asObject(subject.exchange.params.context_management), edits } };
  return { advice, steps: [RESEND, { do: "set", fields }], betaHeaders: added.map(({ header }) => header) };
}

export function clearOnServer(subject: Subject, advice: string): Remedy {
  const { request, exchange, beside } = subject;
  if (!offers("contextEditing", request))
    return asSentBefore(
      `${advice} Context editing (\`clear_tool_uses_20250919\`) does that, but not in a message thread: send no \`thread\` with it. In the SDK's tool runner, set \`thread: false\`.`,
    );
  // A request for a summary cannot have context edits.
  if (uses(subject, CLEARING) || isObject(exchange.params.compaction))
    return asSentBefore(`${advice} Context editing (\`clear_tool_uses_20250919\`) does that.`);
  const apart = beside.asksForSummaries
    ? " Leave `context_management` out of your requests for a summary, which the API refuses with it."
    : "";
  return withContextEdits(
    subject,
    advice + apart,
    beside.compactsOnServer && canCompactAtThreshold(subject) ? [CLEARING, COMPACTING] : [CLEARING],
  );
}

/** A request for a summary is refused with these. */
function barsSummary({ context_management, stop_sequences, output_config, tool_choice }: JsonObject): boolean {
  const forced = ["any", "tool"].includes(String(asObject(tool_choice).type));
  return Boolean(context_management || stop_sequences || asObject(output_config).format) || forced;
}

/** `ownWay` says how the client can go on doing it itself. */
export function compactOnServer(subject: Subject, ownWay: string): Remedy {
  const { request, exchange, beside } = subject;
  const clearing = "To clear only old tool results, use context editing (`clear_tool_uses_20250919`) instead.";
  if (beside.clearsOnServer && canCompactAtThreshold(subject) && !isObject(exchange.params.compaction))
    return withContextEdits(
      subject,
      `Let the API write a summary when the context grows, in the same \`context_management\` that clears old tool results. The API refuses on-demand \`compaction\` beside it. ${ownWay}`,
      [CLEARING, COMPACTING],
    );
  if (!offers("onDemandCompaction", request) || barsSummary(exchange.params) || beside.clearsOnServer)
    return keepEdit(subject, `${ownWay} This request cannot use on-demand compaction. ${clearing}`);
  return {
    advice: `Let the API write a summary, which keeps the thinking of later turns valid. ${ownWay} ${clearing}`,
    steps: [RESEND, { do: "compact" }],
    betaHeaders: [BETAS.onDemandCompaction],
  };
}

export function fallBackOnServer(advice: string): Remedy {
  return { advice, steps: [{ do: "set", fields: { fallbacks: "default" } }], betaHeaders: [BETAS.fallback] };
}
