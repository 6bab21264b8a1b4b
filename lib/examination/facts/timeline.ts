import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getOrCreate, sumBy } from "@/lib/base/maps";
import type { Cause } from "@/lib/causes/causes";
import type { LoggedRequest } from "@/lib/log/log";
import type { BlockRow, EditMark, RequestColumn, RequestMark } from "@/lib/protocol/session-view";
import { findHiddenParts } from "../diffs/request-diffs";
import { type Examination, type FullExamination, revealStages } from "../examination";
import type { DescribedFinding } from "../findings/describe";

/** The session screen's timeline as plain data: a column for each request, a row for each block, and a mark for each edit. */

/** The server's serial number for each stored record. URLs name requests by these numbers. */
export type Anchors = Map<LoggedRequest, number>;

/** Finds the requests that the target model would refuse because of a setting, whatever their thinking. */
function findRefusedByTarget({ conversations, getFindings }: FullExamination): Set<Exchange> {
  const aboutSettings = conversations.flatMap(getFindings).filter(({ occurrences }) => occurrences[0]?.part === null);
  return new Set(aboutSettings.flatMap(({ foreseen }) => [...foreseen]));
}

function listMarks(request: AnalysedRequest, isFork: boolean, wouldBeRefused: boolean): RequestMark[] {
  const { exchange, link, repeats, judgement } = request;
  const { response } = exchange.logged;
  const summaryHash = exchange.history.end?.compaction?.historyHash;
  const applies: Record<RequestMark, unknown> = {
    retry: repeats?.kind === "error",
    // If the log cut off the end of the messages, the request only seems to branch from an earlier reply.
    fork: isFork && exchange.history.end?.omitted !== "after",
    compacted: summaryHash && summaryHash !== link?.parent.history.end?.compaction?.historyHash,
    fallback: exchange.fellBack,
    gateway: diffGateway(exchange)?.names.length,
    thread: exchange.continuesId !== null,
    partial: response?.partial,
    refusal: exchange.stopReason === "refusal",
    no_response: response === null,
    let_through: judgement.letThrough && !exchange.behaviorUnknown && request.loss.ifEnforced.size > 0,
    would_be_refused: wouldBeRefused,
  };
  return (Object.keys(applies) as RequestMark[]).filter((mark) => applies[mark]);
}

function classifyLoss({ loss }: AnalysedRequest): RequestColumn["loss"] {
  if (loss.paid.size > 0) return "paid";
  return loss.ifEnforced.size > 0 ? "if_enforced" : undefined;
}

/** Undefined fields are left out of JSON, which keeps the view of a long session small. */
const omitIfEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Without `anchors`, as in a report file, requests are numbered by position from 1. */
export function buildRequestColumns(examination: Examination, anchors?: Anchors): RequestColumn[] {
  const full = revealStages(examination);
  const refusedByTarget = findRefusedByTarget(full);
  const parentsSeen = new Set<Exchange>();
  return full.requests.map((request) => {
    const { exchange, link } = request;
    const { kind, usage, logged } = exchange;
    const isFork = kind === "turn" && link !== null && parentsSeen.has(link.parent);
    if (kind === "turn" && link) parentsSeen.add(link.parent);
    const { cacheUse, rewrites, missed } = full.priceRequest(request);
    return {
      anchor: anchors?.get(logged) ?? request.index + 1,
      otherAnchors: omitIfEmpty(exchange.others.flatMap((other) => anchors?.get(other.logged) ?? [])),
      conversationIndex: request.conversation.index,
      kind: kind === "turn" ? undefined : kind,
      turn: request.turn,
      parentIndex: link ? full.requestOf(link.parent).index : undefined,
      startedAt: logged.startedAt ?? undefined,
      model: request.judgement.model,
      effort: request.effort,
      httpStatus: logged.response?.status === 200 ? undefined : logged.response?.status,
      marks: omitIfEmpty(listMarks(request, isFork, refusedByTarget.has(exchange))),
      hidden: omitIfEmpty(findHiddenParts(request, full)),
      outputTokens: usage?.outputTokens,
      cacheReadTokens: usage?.cacheReadTokens,
      cacheWriteTokens: usage?.cacheWriteTokens,
      uncachedTokens: usage?.inputTokens,
      rewrittenTokens: sumBy(rewrites, ({ tokens }) => tokens) || undefined,
      missedWriteTokens: missed?.writtenTokens || undefined,
      cacheNote: cacheUse?.verdict === "warm" || cacheUse?.verdict === "summed" ? cacheUse.verdict : undefined,
      loss: classifyLoss(request),
    };
  });
}

/** Memoized, because a report file asks for every edit by its index. */
const editsCache = new WeakMap<FullExamination, Occurrence<Cause>[]>();

/** Lists the occurrences that concern a part of the prefix, in order of time. An `editIndex` is a position in this list. */
export function listEdits(examination: FullExamination): readonly Occurrence<Cause>[] {
  const { conversations, getFindings, requestOf } = examination;
  return getOrCreate(editsCache, examination, () =>
    conversations
      .flatMap((conversation) => getFindings(conversation).flatMap(({ occurrences }) => occurrences))
      .filter(({ part }) => part !== null)
      .sort((a, b) => requestOf(a.exchange).index - requestOf(b.exchange).index),
  );
}

export function buildBlockRows(examination: Examination): BlockRow[] {
  const full = revealStages(examination);
  const editIndexes = new Map(listEdits(full).map((edit, index) => [edit, index]));
  return full.timeline.tracks.map(({ block, conversation, runs }) => {
    const { producer, inferred } = block.reply;
    return {
      conversationIndex: conversation.index,
      producerIndex: producer ? full.requestOf(producer).index : undefined,
      inferred: (producer && inferred) || undefined,
      redacted: block.asProduced.thinking.redacted || undefined,
      runs,
      editIndexes: omitIfEmpty(conversation.findings.listHarms(block).flatMap((edit) => editIndexes.get(edit) ?? [])),
    };
  });
}

/** `findings` is the whole result of `describeFindings`. Each mark points into that list. */
export function buildEditMarks(examination: Examination, findings: DescribedFinding[]): EditMark[] {
  const full = revealStages(examination);
  const findingIndexes = new Map(findings.map((described, index) => [revealStages(described).finding, index]));
  return listEdits(full).map(({ exchange, finding, part, path, harmful }) => ({
    requestIndex: full.requestOf(exchange).index,
    findingIndex: findingIndexes.get(finding) ?? 0,
    part: part ?? "messages",
    path: path ?? part ?? "messages",
    harmless: harmful ? undefined : true,
  }));
}
