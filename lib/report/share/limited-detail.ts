import { pick, sumBy } from "@/lib/base/maps";
import { toExcerpt } from "@/lib/base/words";
import { CACHE_MISS_REASONS } from "@/lib/cost/figures";
import { CAUSES } from "@/lib/engine";
import type { MediaFacts } from "@/lib/log/content-text";
import type { Cause, RequestDiff, Segment, ShownChange } from "@/lib/protocol/results";
import type { RequestDetail } from "@/lib/protocol/session-detail";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { excerptDiff } from "./excerpts";
import { trimToApiFields } from "./plain-path";

/**
 * Limits the answers of the session screen's panes to a share level. Each object is rebuilt from an allow-list of its fields, so
 * a field that is added to an answer later stays private until it is listed here.
 */

// These values come from the log and could be any text, so only the API's documented words are shown.
const REASONS = /^(organization|end_user|model|prefix)_binding_mismatch$/;
const STOP_REASONS = /^(end_turn|tool_use|max_tokens|stop_sequence|pause_turn|refusal|compaction|model_context_window_exceeded)$/;
const SOURCES = /^(base64|url|file|text|content)$/;
const MEDIA_TYPES = /^(image\/(png|jpeg|gif|webp)|application\/pdf|text\/plain)$/;
const MAX_EXCERPTS = 5;
export const MAX_LABEL = 200;

const keepIfKnown = (knownWords: RegExp, word: string | null): string | null =>
  word !== null && knownWords.test(word) ? word : null;

/** Whether a level may quote the log for this cause. A trimmed history is never quoted, as its diff is whole turns. */
export const canQuote = (cause: Cause, level: LimitedLevel): boolean => level === "edits" && CAUSES[cause].quotes === "passage";

export const limitPath = (path: string, quoted: boolean): string => (quoted ? toExcerpt(path, MAX_LABEL) : trimToApiFields(path));

export const limitMissReason = (word: string): string => (CACHE_MISS_REASONS.includes(word) ? word : "(not shown)");

export function limitRequestDetail(detail: RequestDetail): RequestDetail {
  const { place, link, error, gateway, cache } = detail;
  return {
    ...pick(detail, "platform", "messageCount", "toolCount", "mismatchBehavior", "unlogged", "hasReport", "billedUsd"),
    place: { file: "(not shared)", index: place.index, line: place.line },
    url: null,
    betas: null,
    gateway: gateway && { names: gateway.names, changes: gateway.changes.map((change) => limitChange(change, false)) },
    link: link && pick(link, "reason", "inferred", "explanation"),
    blocks: detail.blocks.map((block) => ({
      ...pick(block, "blockIndex", "verdict", "fate", "reported"),
      path: trimToApiFields(block.path),
      reportedReason: keepIfKnown(REASONS, block.reportedReason),
    })),
    error: error && {
      ...pick(error, "kind", "unrelated", "title", "meaning", "remedy"),
      message: "The API's own words are not shared.",
      path: error.path && trimToApiFields(error.path),
      hint: null,
    },
    cache: cache && {
      ...pick(cache, "markers", "markersHidden", "verdict", "predicted", "rewrites", "missed"),
      apiReason: cache.apiReason && limitMissReason(cache.apiReason),
    },
    diagnostics: [],
    stopReason: keepIfKnown(STOP_REASONS, detail.stopReason),
  };
}

/** Leaves out the URL, and the hash, which would let a reader confirm a guess at the content. */
function limitMedia({ source, mediaType, bytes }: MediaFacts): MediaFacts {
  return {
    source: keepIfKnown(SOURCES, source) ?? "other",
    mediaType: keepIfKnown(MEDIA_TYPES, mediaType),
    bytes,
    hash: null,
    url: null,
  };
}

/** Only the level `full` shows thinking, so a diff that quotes any is reduced to its length. */
function limitSegments({ segments, showsThinking }: ShownChange): Segment[] {
  if (!showsThinking) return excerptDiff(segments);
  return [{ kind: "cut", omitted: sumBy(segments, (segment) => ("text" in segment ? segment.text.length : segment.omitted)) }];
}

function limitChange(change: ShownChange, quoted: boolean): ShownChange {
  const { cause, media, move } = change;
  return {
    ...pick(change, "cause", "part", "kind"),
    path: limitPath(change.path, quoted),
    move: move && { from: trimToApiFields(move.from), to: trimToApiFields(move.to) },
    label: quoted ? toExcerpt(change.label, MAX_LABEL) : CAUSES[cause].title,
    segments: quoted ? limitSegments(change) : [],
    showsThinking: false,
    media: media && { before: media.before.map(limitMedia), after: media.after.map(limitMedia) },
  };
}

export function limitDiff(comparison: RequestDiff, level: LimitedLevel): RequestDiff {
  const quoted = comparison.changes.filter(({ cause }) => canQuote(cause, level)).slice(0, MAX_EXCERPTS);
  return {
    ...pick(comparison, "fromIndex", "toIndex", "moreChanges", "appendedMessages"),
    changes: comparison.changes.map((change) => limitChange(change, quoted.includes(change))),
    ignored: comparison.ignored.map(({ path, reason }) => ({ path: trimToApiFields(path), reason })),
  };
}
