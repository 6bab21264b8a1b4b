import type { Finding, Occurrence } from "./findings";

/** The latest edit of each finding on the way to a request, oldest first. */
export type EditTrail = Map<Finding, Occurrence>;

export function addToTrail(lineage: EditTrail, edit: Occurrence): void {
  lineage.delete(edit.finding);
  lineage.set(edit.finding, edit);
}

/** Whether the later edit of `system` or `tools` puts back exactly what the earlier one replaced. */
function isUndoOf({ part, between, finding }: Occurrence, earlier: Occurrence): boolean {
  if (part === null || part === "messages" || earlier.finding === finding || !between || !earlier.between) return false;
  return between[1].exchange[part].hash === earlier.between[0].exchange[part].hash;
}

export function extendTrail(parent: EditTrail | null | undefined, edits: Occurrence[]): EditTrail {
  const lineage: EditTrail = new Map(parent);
  for (const edit of edits) {
    const previous = [...(parent?.values() ?? [])].findLast(({ finding }) => finding.cause === edit.finding.cause);
    if (previous && isUndoOf(edit, previous)) edit.undoes = previous;
    addToTrail(lineage, edit);
  }
  return lineage;
}

/** A line that was added and then removed again harms no block from before both. */
export function dropUndoneEdits(edits: Occurrence[]): Occurrence[] {
  const standing = edits.filter(
    (edit) => !(edit.undoes && edits.includes(edit.undoes)) && !edits.some(({ undoes }) => undoes === edit),
  );
  return standing.length > 0 ? standing : edits.slice(-1);
}
