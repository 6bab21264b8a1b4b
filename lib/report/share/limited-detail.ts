import { pick, sumOf } from "@/lib/base/maps";
import { excerpt } from "@/lib/base/words";
import { CAUSES } from "@/lib/engine";
import type { MediaFacts } from "@/lib/log/content-text";
import type { Cause, RequestDiff, Segment, ShownChange } from "@/lib/protocol/results";
import type { RequestDetail } from "@/lib/protocol/session-detail";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { excerptOf } from "./excerpts";
import { plainPath } from "./plain-path";

/** Every field is named, so that a field added later is left out until it is listed here. */

const REASONS = /^(organization|end_user|model|prefix)_binding_mismatch$/;
const STOP_REASONS = /^(end_turn|tool_use|max_tokens|stop_sequence|pause_turn|refusal|compaction|model_context_window_exceeded)$/;
const SOURCES = /^(base64|url|file|text|content)$/;
const MEDIA_TYPES = /^(image\/(png|jpeg|gif|webp)|application\/pdf|text\/plain)$/;
const MAX_EXCERPTS = 5;
export const MAX_LABEL = 200;

const listed = (words: RegExp, word: string | null): string | null => (word !== null && words.test(word) ? word : null);

export const isQuoted = (cause: Cause, level: LimitedLevel): boolean => level === "edits" && CAUSES[cause].quotes === "passage";
export const limitedPath = (path: string, quoted: boolean): string => (quoted ? excerpt(path, MAX_LABEL) : plainPath(path));

export function limitedRequest(detail: RequestDetail): RequestDetail {
  const { place, link, error, gateway } = detail;
  return {
    ...pick(detail, "platform", "messageCount", "toolCount", "mismatchBehavior", "unlogged", "hasReport", "billedUsd"),
    place: { file: "(not shared)", index: place.index, line: place.line },
    url: null,
    betas: null,
    gateway: gateway && { names: gateway.names, changes: gateway.changes.map((change) => limitedChange(change, false)) },
    link: link && pick(link, "reason", "inferred", "explanation"),
    blocks: detail.blocks.map((block) => ({
      ...pick(block, "blockIndex", "verdict", "fate", "reported"),
      path: plainPath(block.path),
      reportedReason: listed(REASONS, block.reportedReason),
    })),
    error: error && {
      ...pick(error, "kind", "unrelated", "title", "meaning", "remedy"),
      message: "The API's own words are not shared.",
      path: error.path && plainPath(error.path),
      hint: null,
    },
    diagnostics: [],
    stopReason: listed(STOP_REASONS, detail.stopReason),
  };
}

/** No hash: it would confirm a guess at the content. */
function limitedMedia({ source, mediaType, bytes }: MediaFacts): MediaFacts {
  return { source: listed(SOURCES, source) ?? "other", mediaType: listed(MEDIA_TYPES, mediaType), bytes, hash: null, url: null };
}

/** Thinking is for the full level alone, so of a change that shows some there is only its length. */
function limitedSegments({ segments, showsThinking }: ShownChange): Segment[] {
  if (!showsThinking) return excerptOf(segments);
  return [{ kind: "cut", omitted: sumOf(segments, (segment) => ("text" in segment ? segment.text.length : segment.omitted)) }];
}

function limitedChange(change: ShownChange, quoted: boolean): ShownChange {
  const { cause, media, move } = change;
  return {
    ...pick(change, "cause", "part", "kind"),
    path: limitedPath(change.path, quoted),
    move: move && { from: plainPath(move.from), to: plainPath(move.to) },
    label: quoted ? excerpt(change.label, MAX_LABEL) : CAUSES[cause].title,
    segments: quoted ? limitedSegments(change) : [],
    showsThinking: false,
    media: media && { before: media.before.map(limitedMedia), after: media.after.map(limitedMedia) },
  };
}

export function limitedComparison(comparison: RequestDiff, level: LimitedLevel): RequestDiff {
  const quoted = comparison.changes.filter(({ cause }) => isQuoted(cause, level)).slice(0, MAX_EXCERPTS);
  return {
    ...pick(comparison, "fromIndex", "toIndex", "moreChanges", "appendedMessages"),
    changes: comparison.changes.map((change) => limitedChange(change, quoted.includes(change))),
    ignored: comparison.ignored.map(({ path, reason }) => ({ path: plainPath(path), reason })),
  };
}
