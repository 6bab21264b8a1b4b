import { CAUSES } from "@/lib/engine";
import type { Comparison, ShownChange } from "@/lib/engine/types";
import type { MediaFacts } from "@/lib/model/content-text";
import type { LimitedLevel } from "@/lib/model/share-levels";
import { excerpt } from "@/lib/model/words";
import type { RequestDetail } from "../session-detail";
import { excerptOf } from "./excerpts";
import { plainPath } from "./plain-path";

/** Every field is named, and nothing is spread, so that a field added later is left out until it is listed here. */

const REASONS = /^(organization|end_user|model|prefix)_binding_mismatch$/;
const STOP_REASONS = /^(end_turn|tool_use|max_tokens|stop_sequence|pause_turn|refusal|compaction|model_context_window_exceeded)$/;
const SOURCES = /^(base64|url|file|text|content)$/;
const MEDIA_TYPES = /^(image\/(png|jpeg|gif|webp)|application\/pdf|text\/plain)$/;
const MAX_EXCERPTS = 5;
export const MAX_LABEL = 200;

const listed = (words: RegExp, word: string | null): string | null => (word !== null && words.test(word) ? word : null);

export function limitedRequest(detail: RequestDetail): RequestDetail {
  const { place, link, error } = detail;
  return {
    place: { file: "(not shared)", index: place.index, line: place.line },
    url: null,
    platform: detail.platform,
    betas: null,
    messageCount: detail.messageCount,
    toolCount: detail.toolCount,
    mismatchBehavior: detail.mismatchBehavior,
    link: link && { reason: link.reason, inferred: link.inferred, explanation: link.explanation },
    blocks: detail.blocks.map((block) => ({
      blockIndex: block.blockIndex,
      path: plainPath(block.path),
      verdict: block.verdict,
      fate: block.fate,
      reported: block.reported,
      reportedReason: listed(REASONS, block.reportedReason),
    })),
    hasReport: detail.hasReport,
    error: error && {
      kind: error.kind,
      message: "The API's own words are not shared.",
      path: error.path && plainPath(error.path),
      hint: null,
      title: error.title,
      meaning: error.meaning,
      remedy: error.remedy,
    },
    diagnostics: [],
    stopReason: listed(STOP_REASONS, detail.stopReason),
    billedUsd: detail.billedUsd,
  };
}

/** No hash: it would confirm a guess at the content. */
function limitedMedia({ source, mediaType, bytes }: MediaFacts): MediaFacts {
  return { source: listed(SOURCES, source) ?? "other", mediaType: listed(MEDIA_TYPES, mediaType), bytes, hash: null, url: null };
}

function limitedChange(change: ShownChange, quoted: boolean): ShownChange {
  const { cause, part, kind, media } = change;
  return {
    cause,
    part,
    kind,
    path: quoted ? excerpt(change.path, MAX_LABEL) : plainPath(change.path),
    label: quoted ? excerpt(change.label, MAX_LABEL) : CAUSES[cause].title,
    segments: quoted ? excerptOf(change.segments) : [],
    media: media && { before: media.before.map(limitedMedia), after: media.after.map(limitedMedia) },
  };
}

export function limitedComparison(comparison: Comparison, level: LimitedLevel): Comparison {
  const quoted =
    level === "edits" ? comparison.changes.filter(({ cause }) => CAUSES[cause].quotes === "passage").slice(0, MAX_EXCERPTS) : [];
  return {
    fromIndex: comparison.fromIndex,
    toIndex: comparison.toIndex,
    changes: comparison.changes.map((change) => limitedChange(change, quoted.includes(change))),
    moreChanges: comparison.moreChanges,
    ignored: comparison.ignored.map(({ path, reason }) => ({ path: plainPath(path), reason })),
    appendedMessages: comparison.appendedMessages,
  };
}
