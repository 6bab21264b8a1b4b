import type { ShareLevel } from "@/lib/base/vocabulary";
import type { ShownChange } from "./results";
import type { SessionView } from "./session-view";

/** A session as one JSON document. It is the export at the levels below `full`, and the source of previews and summaries. */
export interface SessionDigest {
  format: "prefixscope-digest";
  version: 1;
  level: ShareLevel;
  view: SessionView;
  /** The diff of each of the worst findings. */
  changes: { findingIndex: number; changes: ShownChange[] }[];
}
