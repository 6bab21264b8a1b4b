import { isAnyOf } from "@/db/bulk";
import { readInSnapshot } from "@/db/locks";
import { requests } from "@/db/schema/requests";
import { forgetMemoisedRows, listMemoisedRowIds } from "../neighbours/neighbourhoods";
import type { TaskContext } from "../workers/task-context";
import { forgetCachedRows, listCachedRowIds } from "./session-cache";

/**
 * The worker task that drops the text of deleted sessions from the analysis thread's caches. It asks the database what is gone,
 * so it also covers retention and deletions on other servers. No answer waits for it: each task checks the rows that it uses.
 */
export async function forgetDeleted({ database }: TaskContext, _input: null): Promise<void> {
  const goneIds = new Set([...listCachedRowIds(), ...listMemoisedRowIds()]);
  if (goneIds.size === 0) return;
  const isHeld = isAnyOf(requests.id, [...goneIds]);
  const stored = await readInSnapshot((tx) => tx.select({ id: requests.id }).from(requests).where(isHeld), database);
  for (const { id } of stored) goneIds.delete(id);
  forgetCachedRows(goneIds);
  forgetMemoisedRows(goneIds);
}
