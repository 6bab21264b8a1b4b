import { eq, sql } from "drizzle-orm";
import { anyOf, batches, insertRows, together } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withSharedStore } from "@/db/locks";
import { contents, messageNodes } from "@/db/schema/content";
import { importHolds, imports, placements } from "@/db/schema/imports";
import type { Hash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest, Placement } from "@/lib/log/log";
import { chainsOf, type MessageNode } from "@/lib/log/message-list";
import { NEAR_DEPTH } from "../storage/chains";
import { insertNodes, insertTexts } from "../storage/content-rows";
import { insertLinkKeys, insertRequests, partsOf, toRow, type WrittenRow } from "../storage/request-rows";
import { inPlace, type Matches } from "./matches";

/** Sized so that no transaction keeps the embedded database's one connection from a page for long. */
const BATCH = { hashes: 4000, bytes: 512 * 1024, rows: 1000, requests: 200 };

/** Writes an import's rows in short transactions. Nothing of them shows until the import is published. */
export class Staging {
  /** The id of each staged request's latest row, by its key. */
  readonly rowIds = new Map<Hash, number>();
  stagedRows = 0;

  constructor(
    readonly importId: string,
    private readonly content: ContentStore,
  ) {}

  async addRequests(fresh: LoggedRequest[], matches: Matches, linkKeysOf: (request: LoggedRequest) => Hash[]): Promise<void> {
    await this.addContent(fresh);
    for (const batch of batches(fresh, BATCH.requests)) {
      await this.step(async (tx) => {
        const written = await tx.execute<WrittenRow>(insertRequests(batch.map((request) => toRow(inPlace(request, matches)))));
        this.stagedRows += written.length;
        for (const { id, key } of written) this.rowIds.set(key, Number(id));
        const keys = batch.map((request): [LoggedRequest, Hash[]] => [request, linkKeysOf(request)]);
        for (const insert of insertLinkKeys(keys, this.rowIds)) await tx.execute(insert);
      });
    }
  }

  async addPlacements(all: Placement[]): Promise<void> {
    const rows = all.map((placement, position) => ({ importId: this.importId, position, ...placement }));
    for (const batch of batches(rows, BATCH.rows)) await this.step((tx) => tx.execute(insertRows(placements, batch)));
  }

  /** Texts go in before the nodes that name them, and parents before children: a stored node vouches for its whole chain. */
  private async addContent(fresh: LoggedRequest[]): Promise<void> {
    const nodes = await this.unstoredNodes(fresh);
    const parts = fresh.flatMap((request) => partsOf(toRow(request)));
    const hashes = await this.holdAndFindMissing(contents, [...new Set([...parts, ...nodes.map(({ message }) => message)])]);
    for (const batch of batches(hashes, BATCH.bytes, (hash) => this.content.size(hash)))
      await this.step((tx) => tx.execute(together(insertTexts(batch, this.content))));
    for (const batch of batches(nodes, BATCH.rows)) await this.step((tx) => tx.execute(together(insertNodes(batch))));
  }

  /** Parents first. A request that extends a stored one costs one look near its end, however long it is. */
  private async unstoredNodes(fresh: LoggedRequest[]): Promise<MessageNode[]> {
    const seen = new Set<MessageNode>();
    const unstored: MessageNode[] = [];
    let tips: (MessageNode | null)[] = fresh.flatMap(({ messages }) => chainsOf(messages));
    for (const depth of [NEAR_DEPTH, Number.POSITIVE_INFINITY]) {
      const asked: MessageNode[] = [];
      for (const tip of tips) {
        for (let node = tip, steps = 0; node && steps < depth && !seen.has(node); node = node.parent, steps++) {
          seen.add(node);
          asked.push(node);
        }
      }
      const missing = new Set(await this.holdAndFindMissing(messageNodes, pluck(asked, "hash")));
      const lacking = asked.filter(({ hash }) => missing.has(hash));
      for (const node of lacking) unstored.push(node);
      tips = lacking.map(({ parent }) => parent);
    }
    return unstored.sort((a, b) => a.length - b.length);
  }

  /** From here on no deletion takes these hashes away, whether they are stored already or about to be. */
  private async holdAndFindMissing(table: typeof contents | typeof messageNodes, all: Hash[]): Promise<Hash[]> {
    const stored = new Set<Hash>();
    for (const hashes of batches(all, BATCH.hashes)) {
      await this.step(async (tx) => {
        await tx.insert(importHolds).values({ importId: this.importId, hashes });
        for (const { hash } of await tx.select({ hash: table.hash }).from(table).where(anyOf(table.hash, hashes)))
          stored.add(hash);
      });
    }
    return all.filter((hash) => !stored.has(hash));
  }

  private step(work: (tx: Tx) => Promise<unknown>): Promise<void> {
    return withSharedStore([], async (tx) => {
      await this.requireRunning(tx);
      // The commit that publishes waits for the disk, and so for this one too.
      await tx.execute(sql`set local synchronous_commit = off`);
      await work(tx);
    });
  }

  /** A sweep discards an import whose server has long been silent. It must not go on as if its rows were there. */
  async requireRunning(tx: Tx): Promise<void> {
    const [row] = await tx.select({ id: imports.id }).from(imports).where(eq(imports.id, this.importId));
    if (!row) throw new Error("The import was discarded as abandoned.");
  }
}
