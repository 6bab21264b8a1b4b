import type { ShareLevel } from "@/lib/model/vocabulary";
import type { ShownChange } from "./results";
import type { SessionView } from "./session-view";

/** A session in one document. It is the export below `full`, and what previews and summaries are made from. */
export interface SessionDigest {
  format: "prefixscope-digest";
  version: 1;
  level: ShareLevel;
  view: SessionView;
  /** For the worst findings, the changes of that cause at its first edit. */
  changes: { findingIndex: number; changes: ShownChange[] }[];
}
