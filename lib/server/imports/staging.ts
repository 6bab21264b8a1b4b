import { and, eq, notExists, type SQL, sql } from "drizzle-orm";
import { combineWrites, insertRows, isAnyOf, splitIntoBatches, updateRows } from "@/db/bulk";
import type { Database, Tx } from "@/db/connection";
import { readInSnapshot, withSharedStoreLock } from "@/db/locks";
import { contents, messageNodes } from "@/db/schema/content";
import { importHolds, imports, placements } from "@/db/schema/imports";
import { requests, sessionRequests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";
import { getChains, type MessageNode } from "@/lib/log/message-list";
import { NEAR_DEPTH } from "../storage/chains";
import { insertNodes, insertTexts } from "../storage/content-rows";
import { deleteRequests } from "../storage/garbage-collection";
import { insertLinkKeys, insertRequests, listContentHashes, type RowIds, toRow, type WrittenRow } from "../storage/request-rows";
import { copyWithStoredPlace, type Matcher, selectFreshRequests } from "./matches";
import type { PublishedUpload } from "./publish";
import type { ParsedUpload } from "./read-upload";
import type { Relatives } from "./relatives";

/**
 * Writes an upload's rows ahead of its commit, in short transactions. Writing a large log inside the commit would block every
 * other writer, and on the embedded database every page, for as long as that takes. Staged rows are invisible, because readers
 * reach a request only through `session_requests`, which the commit writes.
 *
 * The hazard is a deletion between staging and commit. Say the upload resends message M, which session S has stored, so staging
 * skips M. If S is deleted next, garbage collection finds no request that uses M. So the import first lists the hashes that it
 * needs in `import_holds`, and garbage collection skips them. The commit releases the holds.
 *
 * If the upload fails or is cancelled, `discardImport` in progress.ts removes what was staged.
 */

/** Sized so that no transaction keeps the embedded database's single connection from a page for long. */
const PER_TRANSACTION = { hashes: 4000, bytes: 512 * 1024, rows: 1000, requests: 200 };

export class Staging {
  /** For a request that was staged more than once, the id of its latest row. */
  readonly rowIds: RowIds = new Map();
  private stagedRowCount = 0;

  constructor(
    private readonly database: Database,
    private readonly upload: ParsedUpload,
  ) {}

  /** Records where in its files the upload held each request, duplicates too. */
  async stagePlacements(): Promise<void> {
    const { importId, log } = this.upload;
    const rows = log.placements.map((placement, position) => ({ importId, position, ...placement }));
    for (const batch of splitIntoBatches(rows, PER_TRANSACTION.rows))
      await this.write((tx) => tx.execute(insertRows(placements, batch)));
  }

  /**
   * Predicts which requests the commit will find fresh, and writes their content, rows and link keys. That also fills the caches
   * of `matcher` and `relatives`, so the commit has little to load while it holds the store lock.
   *
   * The prediction fails if a duplicate's stored copy is deleted meanwhile, or another upload takes a request's key. The commit
   * then calls this method again, and every row is staged anew, because row ids give the order of a log without timestamps.
   */
  async stageRequests(matcher: Matcher, relatives: Relatives): Promise<void> {
    const matches = await readInSnapshot((tx) => matcher.match(tx), this.database);
    const fresh = selectFreshRequests(this.upload.log.requests, matches);
    await readInSnapshot((tx) => relatives.load(tx, fresh, matches), this.database);

    await this.stageContent(fresh);
    for (const batch of splitIntoBatches(fresh, PER_TRANSACTION.requests)) {
      await this.write(async (tx) => {
        const rows = batch.map((request) => toRow(copyWithStoredPlace(request, matches)));
        const written = await tx.execute<WrittenRow>(insertRequests(rows));
        this.stagedRowCount += written.length;
        for (const { id, key } of written) this.rowIds.set(key, Number(id));
        for (const insert of insertLinkKeys(batch, relatives.grouping.storedKeys, this.rowIds)) await tx.execute(insert);
      });
    }
  }

  /** Throws if `discardImport` or the sweep has removed the import. Its staged rows are then gone too. */
  async requireNotDiscarded(tx: Tx): Promise<void> {
    const [row] = await tx.select({ id: imports.id }).from(imports).where(eq(imports.id, this.upload.importId));
    if (!row) throw new Error("The import was cancelled, or discarded as abandoned.");
  }

  hasRowsFor(fresh: LoggedRequest[]): boolean {
    return fresh.every(({ key }) => this.rowIds.has(key));
  }

  /**
   * The statements with which the commit ends the staging. They point the placements at the keys under which their requests
   * turned out to be stored, release the holds, and mark the `imports` row as published.
   */
  completeImport({ record, requests: imported }: PublishedUpload): SQL[] {
    const { importId } = this.upload;
    const rekeyed = imported.filter(({ placement, storedKey }) => placement.key !== storedKey);
    const storedKeys = new Map(rekeyed.map(({ placement, storedKey }) => [placement.key, storedKey]));
    const rekeyPlacements = sql`update ${placements} set key = pair.stored
      from unnest(${sql.param([...storedKeys.keys()])}::text[], ${sql.param([...storedKeys.values()])}::text[]) pair(incoming, stored)
      where ${placements.importId} = ${importId} and ${placements.key} = pair.incoming`;
    return [
      ...(storedKeys.size > 0 ? [rekeyPlacements] : []),
      sql`delete from ${importHolds} where ${importHolds.importId} = ${importId}`,
      updateRows(imports, [{ id: importId, ...record }], [imports.publishedAt, sql`now()`]),
    ];
  }

  /** Deletes the staged rows that the commit did not publish: another upload stored them first, or they were staged twice. */
  async deleteSurplusRows(tx: Tx, published: LoggedRequest[]): Promise<void> {
    if (this.stagedRowCount <= published.length) return;
    const sessionRow = tx.select().from(sessionRequests).where(eq(sessionRequests.requestId, requests.id));
    await deleteRequests(tx, and(eq(requests.importId, this.upload.importId), notExists(sessionRow)));
  }

  /** Writes texts before the nodes that name them, and parents before children, so a stored node implies its whole chain. */
  private async stageContent(fresh: LoggedRequest[]): Promise<void> {
    const { content } = this.upload.log;
    const nodes = await this.findUnstoredNodes(fresh);
    const neededTexts = new Set([...fresh.map(toRow).flatMap(listContentHashes), ...pluck(nodes, "message")]);
    const unstoredTexts = await this.holdAndFindUnstored(contents, [...neededTexts]);
    for (const batch of splitIntoBatches(unstoredTexts, PER_TRANSACTION.bytes, (hash) => content.size(hash))) {
      await this.write((tx) => tx.execute(combineWrites(insertTexts(batch, content))));
    }
    for (const batch of splitIntoBatches(nodes, PER_TRANSACTION.rows))
      await this.write((tx) => tx.execute(combineWrites(insertNodes(batch))));
  }

  /**
   * Returns the message nodes that the database lacks, parents first. It asks about the last few nodes of each chain first, so a
   * request that extends a stored one costs a single lookup, however long its history is.
   */
  private async findUnstoredNodes(fresh: LoggedRequest[]): Promise<MessageNode[]> {
    const seen = new Set<MessageNode>();
    const unstored: MessageNode[] = [];
    let tips: (MessageNode | null)[] = fresh.flatMap(({ messages }) => getChains(messages));
    for (const depth of [NEAR_DEPTH, Number.POSITIVE_INFINITY]) {
      const candidates: MessageNode[] = [];
      for (const tip of tips) {
        for (let node = tip, steps = 0; node && steps < depth && !seen.has(node); node = node.parent, steps++) {
          seen.add(node);
          candidates.push(node);
        }
      }
      const unstoredHashes = new Set(await this.holdAndFindUnstored(messageNodes, pluck(candidates, "hash")));
      const found = candidates.filter(({ hash }) => unstoredHashes.has(hash));
      for (const node of found) unstored.push(node);
      tips = pluck(found, "parent");
    }
    return unstored.sort((a, b) => a.length - b.length);
  }

  /** Protects all of `needed` from garbage collection, stored or not, and returns the hashes that `table` lacks. */
  private async holdAndFindUnstored(table: typeof contents | typeof messageNodes, needed: Hash[]): Promise<Hash[]> {
    const stored = new Set<Hash>();
    for (const hashes of splitIntoBatches(needed, PER_TRANSACTION.hashes)) {
      await this.write(async (tx) => {
        await tx.insert(importHolds).values({ importId: this.upload.importId, hashes });
        const rows = await tx.select({ hash: table.hash }).from(table).where(isAnyOf(table.hash, hashes));
        for (const { hash } of rows) stored.add(hash);
      });
    }
    return needed.filter((hash) => !stored.has(hash));
  }

  /** Runs one staging transaction. The shared store lock keeps deletions out while it lasts. */
  private write(work: (tx: Tx) => Promise<unknown>): Promise<void> {
    const transaction = async (tx: Tx): Promise<void> => {
      await this.requireNotDiscarded(tx);
      // No need to wait for the disk. The final commit does, which flushes every earlier transaction too.
      await tx.execute(sql`set local synchronous_commit = off`);
      await work(tx);
    };
    return withSharedStoreLock([], transaction, this.database);
  }
}
