import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { diffContent } from "@/lib/analysis/diff/content-diff";
import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import { diffHistories } from "@/lib/analysis/diff/history-diff";
import { listIgnoredDifferences } from "@/lib/analysis/diff/ignored-differences";
import { diffPrefixPair, getSharedPrefixes } from "@/lib/analysis/diff/parent-diff";
import { comparePrefixes, type Prefix, toWholeTurnPrefix } from "@/lib/analysis/diff/prefix";
import { diffSystems, diffTools } from "@/lib/analysis/diff/setup-diff";
import { getPrefixBefore, listBlocksOfTurns, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import { toClientPath } from "@/lib/analysis/read/chat-paths";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { computeHash, type Hash } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import { getOrCreate, pick } from "@/lib/base/maps";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { explain } from "@/lib/causes/explain";
import { describeMedia, type MediaFacts } from "@/lib/log/content-text";
import type { Part } from "@/lib/model/api-terms";
import { isThinking } from "@/lib/model/blocks";
import type { GatewayChanges, RequestDiff, Segment, ShownChange } from "@/lib/protocol/results";
import type { BlockTrack } from "../block-tracks";
import type { FullExamination } from "../examination";
import { explainOccurrence } from "../findings/fix-plan";
import { showOccurrencePath } from "../findings/shown-paths";
import type { SecretMask } from "../secrets/secret-mask";
import { type BlockChange, findThinkingChanges } from "./thinking-changes";

/** Builds the diffs that people see, from the changes that the analysis found. Content is masked before it is diffed. */

const MAX_CHANGES = 30;
const MAX_MEDIA = 10;

type MaskedContent = { role: ChangedContent["role"]; value: Json };

function maskContent({ role, read }: ChangedContent, mask: SecretMask): MaskedContent {
  return { role, value: mask.content(read()) };
}

function listMedia(side: MaskedContent[]): MediaFacts[] {
  return side.flatMap(({ value }) => describeMedia(value)).slice(0, MAX_MEDIA);
}

function showUnlabelled(
  change: Change | BlockChange,
  exchange: Exchange,
  mask: SecretMask,
  diff = diffContent,
): Omit<ShownChange, "label"> {
  const before = change.before.map((content) => maskContent(content, mask));
  const after = change.after.map((content) => maskContent(content, mask));
  const move = "label" in change ? undefined : change.move;
  const media = { before: listMedia(before), after: listMedia(after) };
  return {
    ...pick(change, "cause", "kind"),
    path: toClientPath(exchange, change.path, change.kind === "removed"),
    part: "label" in change ? "messages" : change.part,
    move: move ? { from: toClientPath(exchange, move.from, true), to: toClientPath(exchange, move.to) } : null,
    segments: diff(before, after),
    showsThinking: [...before, ...after].some(({ value }) => isThinking(value)),
    media: media.before.length + media.after.length > 0 ? media : null,
  };
}

function showChange(change: Change | BlockChange, request: AnalysedRequest, mask: SecretMask): ShownChange {
  const label = "label" in change ? change.label : explain(change.cause, { request, changes: [change] }).label;
  return { ...showUnlabelled(change, request.exchange, mask), label };
}

/** Shows an occurrence that changes nothing in the prefix, such as a stripped block or a switch of model. */
function showOccurrence(occurrence: Occurrence<Cause>, examination: FullExamination): ShownChange {
  const { cause } = occurrence.finding;
  const mask = examination.mask();
  const [before, after] = occurrence.versions?.map((version) => [maskContent(version, mask)]) ?? [];
  return {
    cause,
    part: occurrence.part ?? "messages",
    kind: CAUSES[cause].shownAs ?? "changed",
    path: showOccurrencePath(occurrence) ?? "messages",
    label: explainOccurrence(occurrence, examination).label,
    move: null,
    segments: before && after ? diffContent(before, after) : [],
    showsThinking: before !== undefined,
    media: null,
  };
}

interface DiffInput {
  /** Undefined if the earlier side is not in the log. */
  from: Exchange | undefined;
  to: Exchange;
  changes: (Change | BlockChange)[];
  /** Occurrences that have no change of their own. They are listed before the changes. */
  leading?: Occurrence<Cause>[];
  appendedMessages?: number;
}

function buildDiff(
  { from, to, changes, leading = [], appendedMessages = 0 }: DiffInput,
  examination: FullExamination,
): RequestDiff {
  const request = examination.requestOf(to);
  const shownChanges = changes.slice(0, MAX_CHANGES).map((change) => showChange(change, request, examination.mask()));
  return {
    fromIndex: from ? examination.requestOf(from).index : null,
    toIndex: request.index,
    changes: [...leading.map((occurrence) => showOccurrence(occurrence, examination)), ...shownChanges],
    moreChanges: Math.max(0, changes.length - MAX_CHANGES),
    ignored: (from ? listIgnoredDifferences(from, to) : []).map((ignored) => ({
      ...ignored,
      path: toClientPath(to, ignored.path),
    })),
    appendedMessages,
  };
}

const countMessagesAfter = ({ exchange, turn }: Prefix): number => Math.max(0, exchange.history.length - turn.from.length);

/** Diffs the two requests that show an edit. The edit's own changes come first, then the changes of other causes. */
export function compareEdit(edit: Occurrence<Cause>, examination: FullExamination): RequestDiff {
  const { link } = examination.requestOf(edit.exchange);
  const prefixes = edit.between ?? (link && getSharedPrefixes(edit.exchange, link));
  const allChanges = prefixes ? diffPrefixPair(prefixes, link?.shared.reply, examination.compactions) : [];
  const from = prefixes?.[0].exchange;
  const input: DiffInput = {
    from,
    to: edit.exchange,
    changes: [...edit.changes, ...allChanges.filter(({ cause }) => cause !== edit.finding.cause)],
    leading: edit.changes.length === 0 ? [edit] : [],
    appendedMessages: link && from === link.parent ? countMessagesAfter(getSharedPrefixes(edit.exchange, link)[1]) : 0,
  };
  return buildDiff(input, examination);
}

/** One fault makes the same change in many conversations, and a report shows it for each. The keys are hashes of both sides. */
const segmentsCache = new WeakMap<FullExamination, Map<Hash, Segment[]>>();

/**
 * The changes of the edit itself, each labelled with the cause's title. A report needs them for every finding, and `compareEdit`
 * would diff the two requests again and classify each change.
 */
export function showOwnChanges(edit: Occurrence<Cause>, examination: FullExamination): ShownChange[] {
  if (edit.changes.length === 0) return [showOccurrence(edit, examination)];
  const cache = getOrCreate(segmentsCache, examination, () => new Map<Hash, Segment[]>());
  const diffOnce: typeof diffContent = (...sides) =>
    getOrCreate(cache, computeHash(JSON.stringify(sides)), () => diffContent(...sides));
  const label = CAUSES[edit.finding.cause].title;
  return edit.changes
    .slice(0, MAX_CHANGES)
    .map((change) => ({ ...showUnlabelled(change, edit.exchange, examination.mask(), diffOnce), label }));
}

/** Lists the parts that the log masks, cuts or omits, so that it cannot show whether they changed since the parent request. */
export function findHiddenParts({ exchange, link }: AnalysedRequest, { compactions }: FullExamination): Part[] {
  const likeness = link && comparePrefixes(...getSharedPrefixes(exchange, link), compactions);
  const isCut = (part: Part): boolean => part === "messages" && exchange.history.end?.omitted === "after";
  return likeness ? (Object.keys(likeness) as Part[]).filter((part) => likeness[part] === "hidden" || isCut(part)) : [];
}

/** Diffs what the client sent to a gateway against what the gateway sent on. Returns null unless the log has both. */
export function compareGatewaySides(request: AnalysedRequest, { mask }: FullExamination): GatewayChanges | null {
  const diff = diffGateway(request.exchange);
  if (!diff) return null;
  return { names: diff.names, changes: diff.changes.slice(0, MAX_CHANGES).map((change) => showChange(change, request, mask())) };
}

/** Diffs the prefix that a block was signed for against the prefix that stands before the block in `request`. */
export function compareBlock(track: BlockTrack, request: AnalysedRequest, examination: FullExamination): RequestDiff {
  const { block, conversation } = track;
  const { exchange } = request;
  const turns = listJudgedTurns(request.judgement);
  const judged = listBlocksOfTurns(turns).find((replayed) => replayed.block === block);
  const prefixNow = judged && getPrefixBefore(judged, exchange);
  const changes =
    prefixNow && judged.origin ? diffPrefixPair([judged.origin, prefixNow], block.reply, examination.compactions) : [];
  const isHarmed = judged
    ? judged.verdict !== "valid" || request.report.blocks.has(judged.placed.path)
    : turns.some(({ stripped }) => stripped.includes(block));
  // If the block was harmed although its prefix is unchanged, the diff shows the occurrences that harmed it instead.
  const harms = isHarmed && changes.length === 0 ? conversation.findings.listHarms(block) : [];
  const leading = harms.filter((harm) => examination.requestOf(harm.exchange).index <= request.index);
  const from = judged?.origin?.exchange ?? block.reply.producer ?? undefined;
  return buildDiff({ from, to: exchange, changes, leading }, examination);
}

/** Diffs any two requests, from the earlier to the later. Messages that the later request only appends are not changes. */
export function compareRequests(a: AnalysedRequest, b: AnalysedRequest, examination: FullExamination): RequestDiff {
  const earlier = a.index <= b.index ? a : b;
  const later = a.index <= b.index ? b : a;
  const { exchange: from, reply } = earlier;
  const to = later.exchange;
  const finishDiff = (changes: Change[], appendedMessages: number): RequestDiff => {
    const { blocks, edits } = findThinkingChanges(earlier, later);
    const unlistedEdits = edits.filter(({ path }) => !changes.some((change) => change.path === path));
    return buildDiff({ from, to, changes: [...changes, ...unlistedEdits, ...blocks], appendedMessages }, examination);
  };

  // If the later request replays the earlier request's reply, compare the two up to the end of that reply.
  for (let turn = to.history.turn; reply && turn; turn = turn.previous) {
    if (!examination.replayOf(turn).replies.some((replayed) => replayed.reply === reply)) continue;
    const prefixAfter = toWholeTurnPrefix(to, turn);
    const changes = diffPrefixPair([toWholeTurnPrefix(from, reply.turn), prefixAfter], reply, examination.compactions);
    return finishDiff(changes, countMessagesAfter(prefixAfter));
  }

  // Otherwise compare the whole of both requests, leaving out differences that may only come from how they were logged.
  const history = diffHistories(from.history.end, to.history.end);
  const appended = history.find(({ cause, after }) => cause === "content_inserted" && after.at(-1) === to.history.end?.content);
  const isLoggedAlike = (part: Part): boolean =>
    from.form === to.form && !from.logged.unlogged.includes(part) && !to.logged.unlogged.includes(part);
  const changes = [
    ...diffSystems(from.system, to.system),
    ...diffTools(from.tools, to.tools, from.history.end?.namedTools ?? []),
    ...history.filter((change) => change !== appended),
  ].filter(({ masked, part }) => !masked && isLoggedAlike(part));
  return finishDiff(changes, appended ? to.history.length - appended.messageIndex : 0);
}
