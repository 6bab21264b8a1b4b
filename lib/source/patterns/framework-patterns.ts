import type { Cause } from "@/lib/protocol/results";
import type { EditPattern } from "./edit-pattern";

/** Where a framework makes an edit on request, the line to change is the one that asks for it. */

const TRIMS = /\b(?:(?:trim|prune) messages|window conversation manager|window (?:chat )?memory|token limiter|remove message)\(/;

const FEATURES: Partial<Record<Cause, RegExp>> = {
  history_truncated: TRIMS,
  turns_removed: TRIMS,
  history_summarised:
    /\b(?:summari[sz]ation (?:middleware|node)|summari[sz]ing conversation manager|summary buffer memory)\(|\bcompaction control\b/,
  tool_result_changed: /\b(?:clear tool uses edit|context editing middleware)\(/,
  tools_changed: /\b(?:active tools ?:|tool selector middleware\(|prepare tools ?=)/,
  thinking_stripped: /\bprune messages\(|\bsend reasoning ?: ?false/,
};

export function listFrameworkPatterns(cause: Cause): EditPattern[] {
  const feature = FEATURES[cause];
  return feature
    ? [{ does: "turns on a framework's feature that makes such edits", acts: [[feature, 0.9]], setting: [[feature, 0.8]] }]
    : [];
}
