import type { Finding, Occurrence } from "./findings";

/** The edits made on the path from a conversation's first request to one request: the latest of each finding, oldest first. */
export type EditTrail = Map<Finding, Occurrence>;

export function addToTrail(trail: EditTrail, edit: Occurrence): void {
  // Deleting first moves the finding to the end of the map's order.
  trail.delete(edit.finding);
  trail.set(edit.finding, edit);
}

/** Whether an edit of `system` or `tools` puts back exactly what an earlier edit replaced. */
function isUndoOf({ part, between, finding }: Occurrence, earlier: Occurrence): boolean {
  if (part === null || part === "messages" || earlier.finding === finding || !between || !earlier.between) return false;
  return between[1].exchange[part].hash === earlier.between[0].exchange[part].hash;
}

/** A request's trail, given its parent's and its own edits. Also sets `undoes` on the edits that revert an earlier edit. */
export function extendTrail(parent: EditTrail | null | undefined, edits: Occurrence[]): EditTrail {
  const trail: EditTrail = new Map(parent);
  for (const edit of edits) {
    const previous = [...(parent?.values() ?? [])].findLast(({ finding }) => finding.cause === edit.finding.cause);
    if (previous && isUndoOf(edit, previous)) edit.undoes = previous;
    addToTrail(trail, edit);
  }
  return trail;
}

/**
 * Leaves out edits that cancel each other, such as a line added and removed again: they do not harm a block from before both. If
 * all cancel, the last edit is kept.
 */
export function dropUndoneEdits(edits: Occurrence[]): Occurrence[] {
  const isCancelled = (edit: Occurrence): boolean =>
    (edit.undoes !== undefined && edits.includes(edit.undoes)) || edits.some(({ undoes }) => undoes === edit);
  const standing = edits.filter((edit) => !isCancelled(edit));
  return standing.length > 0 ? standing : edits.slice(-1);
}
