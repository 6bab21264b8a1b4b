import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Change } from "@/lib/analysis/diff/change";
import { contentDiff } from "@/lib/analysis/diff/content-diff";
import { gatewayDiff } from "@/lib/analysis/diff/gateway-diff";
import { historyChanges } from "@/lib/analysis/diff/history-diff";
import { ignoredDifferences } from "@/lib/analysis/diff/ignored-differences";
import { changesBetween, sharedPrefixes } from "@/lib/analysis/diff/parent-diff";
import { comparePrefixes, type Prefix, wholeTurn } from "@/lib/analysis/diff/prefix";
import { systemChanges, toolChanges } from "@/lib/analysis/diff/setup-diff";
import { blocksOfTurns, prefixBefore, turnsOf } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { pick } from "@/lib/base/maps";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { explain } from "@/lib/causes/explain";
import { mediaIn } from "@/lib/log/content-text";
import { isThinking } from "@/lib/model/blocks";
import type { Part } from "@/lib/model/vocabulary";
import type { GatewayChanges, RequestDiff, ShownChange } from "@/lib/protocol/results";
import type { BlockTrack } from "../block-tracks";
import type { Examination } from "../examine";
import { explainOccurrence } from "../findings/fix-plan";
import type { SecretMask } from "../secrets/secret-mask";
import { type BlockChange, thinkingChanges } from "./thinking-changes";

const MAX_CHANGES = 30;
const MAX_MEDIA = 10;

function shown(change: Change | BlockChange, request: AnalysedRequest, mask: SecretMask): ShownChange {
  const [before = [], after = []] = [change.before, change.after].map((side) =>
    side.map(({ role, read }) => ({ role, value: mask.content(read()) })),
  );
  const [lost = [], gained = []] = [before, after].map((side) => side.flatMap(({ value }) => mediaIn(value)).slice(0, MAX_MEDIA));
  return {
    ...pick(change, "cause", "kind", "path"),
    ...("label" in change
      ? { part: "messages", move: null, label: change.label }
      : { part: change.part, move: change.move ?? null, label: explain(change.cause, { request, changes: [change] }).label }),
    segments: contentDiff(before, after),
    showsThinking: [...before, ...after].some(({ value }) => isThinking(value)),
    media: lost.length + gained.length > 0 ? { before: lost, after: gained } : null,
  };
}

/** A cause that lies in the thinking blocks or the model, and not in a change of the prefix. */
function withoutText(occurrence: Occurrence<Cause>, examination: Examination): ShownChange {
  const { cause } = occurrence.finding;
  const mask = examination.mask();
  const [before, after] = occurrence.versions?.map(({ role, read }) => [{ role, value: mask.content(read()) }]) ?? [];
  return {
    cause,
    part: occurrence.part ?? "messages",
    kind: CAUSES[cause].shownAs ?? "changed",
    path: occurrence.path ?? "messages",
    label: explainOccurrence(occurrence, examination).label,
    move: null,
    segments: before && after ? contentDiff(before, after) : [],
    showsThinking: before !== undefined,
    media: null,
  };
}

interface Sides {
  from: Exchange | undefined;
  to: Exchange;
  changes: (Change | BlockChange)[];
  leading?: Occurrence<Cause>[];
  appendedMessages?: number;
}

function comparison({ from, to, changes, leading = [], appendedMessages = 0 }: Sides, examination: Examination): RequestDiff {
  const request = examination.requestOf(to);
  const texts = changes.slice(0, MAX_CHANGES).map((change) => shown(change, request, examination.mask()));
  return {
    fromIndex: from ? examination.requestOf(from).index : null,
    toIndex: request.index,
    changes: [...leading.map((occurrence) => withoutText(occurrence, examination)), ...texts],
    moreChanges: Math.max(0, changes.length - MAX_CHANGES),
    ignored: from ? ignoredDifferences(from, to) : [],
    appendedMessages,
  };
}

const messagesAfter = ({ exchange, turn }: Prefix): number => Math.max(0, exchange.history.length - turn.from.length);

export function compareEdit(edit: Occurrence<Cause>, examination: Examination): RequestDiff {
  const { link } = examination.requestOf(edit.exchange);
  const between = edit.between ?? (link && sharedPrefixes(edit.exchange, link));
  const others = between ? changesBetween(between, link?.shared.reply, examination.compactions) : [];
  const sides: Sides = {
    from: between?.[0].exchange,
    to: edit.exchange,
    changes: [...edit.changes, ...others.filter(({ cause }) => cause !== edit.finding.cause)],
    leading: edit.changes.length === 0 ? [edit] : [],
    appendedMessages: link && between?.[0].exchange === link.parent ? messagesAfter(sharedPrefixes(edit.exchange, link)[1]) : 0,
  };
  return comparison(sides, examination);
}

/** The parts of which the log cannot show whether the request changed them since its parent. */
export function hiddenParts({ exchange, link }: AnalysedRequest, { compactions }: Examination): Part[] {
  const likeness = link && comparePrefixes(...sharedPrefixes(exchange, link), compactions);
  const isCut = (part: Part): boolean => part === "messages" && exchange.history.end?.gap === "after";
  return likeness ? (Object.keys(likeness) as Part[]).filter((part) => likeness[part] === "hidden" || isCut(part)) : [];
}

/** Null where the log has the call from one side only. */
export function compareSides(request: AnalysedRequest, { mask }: Examination): GatewayChanges | null {
  const diff = gatewayDiff(request.exchange);
  return (
    diff && { names: diff.names, changes: diff.changes.slice(0, MAX_CHANGES).map((change) => shown(change, request, mask())) }
  );
}

/** A block's prefix when it was produced, against its prefix in this request. */
export function compareBlock(track: BlockTrack, request: AnalysedRequest, examination: Examination): RequestDiff {
  const [{ block, conversation }, { exchange }] = [track, request];
  const turns = turnsOf(request.judgement);
  const judged = blocksOfTurns(turns).find((replayed) => replayed.block === block);
  const now = judged && prefixBefore(judged, exchange);
  const changes = now && judged.origin ? changesBetween([judged.origin, now], block.reply, examination.compactions) : [];
  const troubled = judged
    ? judged.verdict !== "valid" || request.report.blocks.has(judged.placed.path)
    : turns.some(({ stripped }) => stripped.includes(block));
  const harms = conversation.findings.harmsOf(block);
  const leading = harms.filter(
    (harm) => troubled && changes.length === 0 && examination.requestOf(harm.exchange).index <= request.index,
  );
  const from = judged?.origin?.exchange ?? block.reply.producer ?? undefined;
  return comparison({ from, to: exchange, changes, leading }, examination);
}

/** Any two requests, the earlier first. What the later one only appends is no change. */
export function compareRequests(a: AnalysedRequest, b: AnalysedRequest, examination: Examination): RequestDiff {
  const [earlier, later] = a.index <= b.index ? [a, b] : [b, a];
  const [{ exchange: from, reply }, { exchange: to }] = [earlier, later];
  const compared = (changes: Change[], appendedMessages: number): RequestDiff => {
    const { blocks, edits } = thinkingChanges(earlier, later);
    const untold = edits.filter(({ path }) => !changes.some((change) => change.path === path));
    return comparison({ from, to, changes: [...changes, ...untold, ...blocks], appendedMessages }, examination);
  };
  for (let turn = to.history.turn; reply && turn; turn = turn.previous) {
    if (!examination.replayOf(turn).replies.some((replayed) => replayed.reply === reply)) continue;
    const after = wholeTurn(to, turn);
    const changes = changesBetween([wholeTurn(from, reply.turn), after], reply, examination.compactions);
    return compared(changes, messagesAfter(after));
  }

  const history = historyChanges(from.history.end, to.history.end);
  const appended = history.find(({ cause, after }) => cause === "content_inserted" && after.at(-1) === to.history.end?.content);
  const changes = [
    ...systemChanges(from.system, to.system),
    ...toolChanges(from.tools, to.tools, from.history.end?.namedTools ?? []),
    ...history.filter((change) => change !== appended),
  ].filter(
    ({ masked, part }) => !masked && from.form === to.form && ![from, to].some(({ logged }) => logged.unlogged.includes(part)),
  );
  return compared(changes, appended ? to.history.length - appended.messageIndex : 0);
}
