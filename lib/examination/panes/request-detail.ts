import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { listReplayedBlocks } from "@/lib/analysis/judge/fate";
import { asArray, asObject, type Json } from "@/lib/base/json";
import type { LinkReason } from "@/lib/base/vocabulary";
import { viewRequestCache } from "@/lib/cost/cache/request-cache";
import { hasCaveat } from "@/lib/log/log";
import type { RequestDetail } from "@/lib/protocol/session-detail";
import { compareGatewaySides } from "../diffs/request-diffs";
import type { FullExamination } from "../examination";

const MISMATCH_HEADER = "anthropic-thinking-prefix-mismatch";
const MAX_DIAGNOSTICS = 50;
const MAX_DIAGNOSTIC_LENGTH = 2000;

/** Says why a request was linked to its parent. The pane names the parent just above, so "that request" is the parent. */
const LINK_EXPLANATIONS: Record<LinkReason, string> = {
  signature: "It sends back a thinking block from that request's reply, recognised by the signature.",
  tool_call_id: "It sends back a tool call from that request's reply, recognised by the call's id.",
  previous_message_id: "It continues a message thread from that request's reply.",
  compaction_signature: "It carries the signed summary that the earlier request asked for.",
  reply_content: "It sends back the text of that request's reply. There is no signature or id to confirm it.",
  shared_signature: "That request's reply is not logged in full, but both requests carry the same signature.",
  extends_messages: "That request's reply is not logged in full, but this one starts with the same messages.",
  retry: "It repeats the messages of a request that got no reply, apart from their thinking.",
};

/** Lists what the response said about thinking and the cache, as it came, with secrets masked. */
function listDiagnostics({ exchange }: AnalysedRequest, { content, mask }: FullExamination): RequestDetail["diagnostics"] {
  const { response } = exchange.logged;
  const body = asObject(response?.body ? content.value(response.body) : null);
  const appliedEdits = asArray(asObject(body.context_management).applied_edits);
  const entries = [
    { name: MISMATCH_HEADER, value: response?.headers[MISMATCH_HEADER] },
    { name: "diagnostics.cache_miss_reason", value: asObject(body.diagnostics).cache_miss_reason },
    ...appliedEdits.map((value) => ({ name: "context_management.applied_edits", value })),
    ...exchange.report.unrecognised.map((value) => ({ name: "input_transformations", value })),
  ];
  const formatValue = (value: Json): string => {
    const text = typeof value === "string" ? mask().text(value) : JSON.stringify(mask().content(value));
    return text.slice(0, MAX_DIAGNOSTIC_LENGTH);
  };
  return entries.flatMap(({ name, value }) => (value ? { name, value: formatValue(value) } : [])).slice(0, MAX_DIAGNOSTICS);
}

function listBlocks(request: AnalysedRequest, reportedOnly: boolean): ReturnType<typeof listReplayedBlocks> {
  if (!reportedOnly) return listReplayedBlocks(request);
  return request.report.blocks.size > 0 ? listReplayedBlocks(request).filter(({ reported }) => reported) : [];
}

/** Builds the pane for one request. With `reportedOnly`, it lists only the blocks that the API named. */
export function buildRequestDetail(request: AnalysedRequest, examination: FullExamination, reportedOnly = false): RequestDetail {
  const { exchange, link, repeats, report, conversation } = request;
  const reason = link?.reason ?? (repeats && "retry");
  const unlogged = [...exchange.logged.unlogged, ...(hasCaveat(exchange.logged, "settings") ? ["settings" as const] : [])];
  const { billedUsd, cacheUse, rewrites, missed } = examination.priceRequest(request);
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
    gateway: compareGatewaySides(request, examination) ?? undefined,
    link: reason && { reason, inferred: link?.inferred ?? true, explanation: LINK_EXPLANATIONS[reason] },
    blocks: listBlocks(request, reportedOnly).map(({ block, placed: { path }, verdict, fate, reported }) => ({
      blockIndex: examination.timeline.findTrack(conversation, block)?.index ?? -1,
      path,
      verdict,
      fate,
      reported,
      reportedReason: report.blocks.get(path)?.wording ?? null,
    })),
    hasReport: report.listed,
    error: exchange.error,
    diagnostics: listDiagnostics(request, examination),
    stopReason: exchange.stopReason,
    billedUsd,
    cache: cacheUse ? viewRequestCache(cacheUse, rewrites, missed) : null,
  };
}
