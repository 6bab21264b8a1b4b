import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { ChangedContent } from "@/lib/analysis/diff/change";
import type { Json } from "@/lib/base/json";
import type { SecretMask } from "../secrets/secret-mask";

/** The two sides of one change as the log has them: blocks, tools or system text. A side is empty if there was nothing. */
export interface EditedValues {
  before: Json[];
  after: Json[];
}

/** An edit may touch hundreds of messages, and the first few show how it was made. */
const MAX_CHANGES = 4;
const MAX_VALUES = 6;

/** Reads the first changes of an edit, with secrets masked. Unlike a diff, the values are not cut. */
export function listEditedValues({ changes, versions }: Occurrence<unknown>, mask: SecretMask): EditedValues[] {
  const read = (side: ChangedContent[]): Json[] => side.slice(0, MAX_VALUES).map((content) => mask.content(content.read()));
  const pairs = versions ? [{ before: [versions[0]], after: [versions[1]] }] : changes.slice(0, MAX_CHANGES);
  return pairs.map(({ before, after }) => ({ before: read(before), after: read(after) }));
}
