import { and, eq, notExists, type SQL, sql } from "drizzle-orm";
import { updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { inSnapshot, withStoreLock } from "@/db/locks";
import { importHolds, imports, placements } from "@/db/schema/imports";
import { requests, sessionRequests } from "@/db/schema/requests";
import { deleteRequests } from "../storage/garbage-collection";
import { type InputFeed, inputsFrom } from "./input-feed";
import { freshAmong, Matcher } from "./matches";
import { planSessions } from "./plan-sessions";
import { type ImportOutcome, outcomeOf, type Published, publish } from "./publish";
import { type ImportJob, type ParsedUpload, readUpload } from "./read-upload";
import { Relatives } from "./relatives";
import { Staging } from "./staging";

/** The way of a large import: it is read as it arrives, staged in short transactions, and published in one. */

function finishStaged({ upload: { importId }, record, sightings }: Published): SQL[] {
  const moved = new Map(sightings.flatMap(({ placement: { key }, storedKey }) => (key === storedKey ? [] : [[key, storedKey]])));
  const repointed = sql`update ${placements} set key = pair.stored
    from unnest(${sql.param([...moved.keys()])}::text[], ${sql.param([...moved.values()])}::text[]) pair(incoming, stored)
    where ${placements.importId} = ${importId} and ${placements.key} = pair.incoming`;
  return [
    ...(moved.size > 0 ? [repointed] : []),
    sql`delete from ${importHolds} where ${importHolds.importId} = ${importId}`,
    updateRows(imports, [{ id: importId, ...record }], [imports.publishedAt, sql`now()`]),
  ];
}

/** Another import published some of the same requests first, or some were staged twice. */
function deleteUnpublished(tx: Tx, importId: string): Promise<void> {
  const published = tx.select().from(sessionRequests).where(eq(sessionRequests.requestId, requests.id));
  return deleteRequests(tx, and(eq(requests.importId, importId), notExists(published)));
}

async function stageAndPublish(upload: ParsedUpload): Promise<Published> {
  const { log, importId } = upload;
  const staging = new Staging(importId, log.content);
  const relatives = new Relatives(log);
  const matcher = new Matcher(log);
  await staging.addPlacements(log.placements);

  // A second round is needed only where a request that looked like a duplicate was deleted meanwhile, or a twin took its key.
  // It stages all rows anew, because their ids are the order of a log without times.
  for (;;) {
    const expected = await inSnapshot((tx) => matcher.match(tx));
    const news = freshAmong(log.requests, expected);
    await inSnapshot((tx) => relatives.update(tx, news, expected));
    await staging.addRequests(news, expected, relatives.grouping.storedKeys);

    const [published] = await withStoreLock(async (tx) => {
      await staging.requireRunning(tx);
      const matches = await matcher.match(tx);
      const fresh = freshAmong(log.requests, matches);
      if (!fresh.every(({ key }) => staging.rowIds.has(key))) return [];
      await relatives.update(tx, fresh, matches);
      const found = { relatives, matches, formerKeys: matcher.formerKeys, ...(await planSessions(tx, fresh, relatives)) };
      const all = await publish(tx, { uploads: [upload], ...found, rowIds: staging.rowIds }, (own) => own.flatMap(finishStaged));
      if (staging.stagedRows > fresh.length) await deleteUnpublished(tx, importId);
      return all;
    });
    if (published) return published;
  }
}

/** Runs in a worker thread. The import's row must be there. */
export async function storeImport(job: ImportJob, feed: InputFeed): Promise<ImportOutcome> {
  let requestsRead = 0;
  const onProgress = ({ requests }: { requests: number }): void => {
    requestsRead = requests;
  };
  const inputs = inputsFrom(feed, () => requestsRead);
  const upload = await readUpload(job, inputs, { onProgress });
  return "kind" in upload ? upload : outcomeOf(await stageAndPublish(upload));
}
