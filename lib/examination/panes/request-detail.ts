import { asArray, asObject, type Json } from "@/lib/base/json";
import { type AnalysedRequest, compareSides, type Examination, replayedBlocks } from "@/lib/engine";
import { hasCaveat } from "@/lib/log/log";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { RequestDetail } from "@/lib/protocol/session-detail";

const MISMATCH_HEADER = "anthropic-thinking-prefix-mismatch";

const LINK_EXPLANATIONS: Record<LinkReason, string> = {
  signature: "It replays a thinking block that its parent's reply holds, recognised by the signature.",
  tool_call_id: "It replays a tool call of its parent's reply, recognised by the call's id.",
  previous_message_id: "It continues a message thread, and names its parent's reply.",
  compaction_signature: "It carries the signed summary that its parent asked for.",
  reply_content: "It replays the text of its parent's reply. There is no signature or id to confirm it.",
  shared_signature: "Its parent's reply is not logged in full. Both requests carry the same signature.",
  extends_messages: "Its parent's reply is not logged in full. It extends its parent's messages.",
  retry: "It repeats the messages of a request that got no reply, thinking aside.",
};

function diagnosticsOf({ exchange }: AnalysedRequest, { content, mask }: Examination): RequestDetail["diagnostics"] {
  const { response } = exchange.logged;
  const body = asObject(response?.body ? content.value(response.body) : null);
  const entries: [string, Json | undefined][] = [
    [MISMATCH_HEADER, response?.headers[MISMATCH_HEADER]],
    ["diagnostics.cache_miss_reason", asObject(body.diagnostics).cache_miss_reason],
    ...asArray(asObject(body.context_management).applied_edits).map((edit): [string, Json] => [
      "context_management.applied_edits",
      edit,
    ]),
    ...exchange.report.unrecognised.map((entry): [string, Json] => ["input_transformations", entry]),
  ];
  return entries
    .flatMap(([name, value]) =>
      value
        ? { name, value: (typeof value === "string" ? mask().text(value) : JSON.stringify(mask().content(value))).slice(0, 2000) }
        : [],
    )
    .slice(0, 50);
}

function listBlocks(request: AnalysedRequest, reportedOnly: boolean): ReturnType<typeof replayedBlocks> {
  if (!reportedOnly) return replayedBlocks(request);
  return request.report.blocks.size > 0 ? replayedBlocks(request).filter(({ reported }) => reported) : [];
}

export function requestDetail(request: AnalysedRequest, examination: Examination, reportedOnly = false): RequestDetail {
  const { exchange, link, repeats, report, conversation } = request;
  const reason = link?.reason ?? (repeats && "retry");
  const unlogged = [...exchange.logged.unlogged, ...(hasCaveat(exchange.logged, "settings") ? ["settings" as const] : [])];
  return {
    place: exchange.logged.place,
    url: exchange.logged.url,
    platform: exchange.platform,
    betas: exchange.logged.betas,
    messageCount: exchange.history.length,
    toolCount: exchange.tools.tools.length,
    mismatchBehavior: exchange.mismatchBehavior,
    unlogged: unlogged.length > 0 ? unlogged : undefined,
    alsoLogged: exchange.others.length > 0 ? exchange.others.map(({ logged }) => logged.place) : undefined,
    gateway: compareSides(request, examination) ?? undefined,
    link: reason && { reason, inferred: link?.inferred ?? true, explanation: LINK_EXPLANATIONS[reason] },
    blocks: listBlocks(request, reportedOnly).map(({ block, placed: { path }, verdict, fate, reported }) => ({
      blockIndex: examination.timeline.trackOf(conversation, block)?.index ?? -1,
      path,
      verdict,
      fate,
      reported,
      reportedReason: report.blocks.get(path)?.wording ?? null,
    })),
    hasReport: report.listed,
    error: exchange.error,
    diagnostics: diagnosticsOf(request, examination),
    stopReason: exchange.stopReason,
    billedUsd: examination.costOf(request).billedUsd,
  };
}
