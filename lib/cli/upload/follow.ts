import { setTimeout as sleep } from "node:timers/promises";
import { formatCount } from "@/lib/base/words";
import { waitAtMost } from "@/lib/capture/runtime";
import type { GrowingFile } from "@/lib/import/growing-file";
import { formatProblemLine } from "../shared/read-paths";
import { listenForStop } from "../shared/stop-signal";
import { warn } from "../shared/terminal";
import type { Dashboard } from "./dashboard";
import { FollowedFile, type OverwrittenContent } from "./followed-file";
import { FollowedPath, getFileId } from "./followed-path";
import { OpenBatches } from "./open-batches";
import { Outbox } from "./outbox";

/**
 * `upload --follow`, which is `tail -F` for logs. Twice a second it lists the files under each path (`followed-path.ts`), reads what
 * was added to each file (`followed-file.ts`), and hands the new requests to the outbox, which uploads them (`outbox.ts`).
 */

const POLL_INTERVAL_MS = 500;
/** The most recently changed files are held open, so that they can still be read after a rename or a deletion. */
const MAX_OPEN_FILES = 256;

class Follower {
  /** By file id, which survives a rename. */
  private readonly files = new Map<string, FollowedFile>();
  private readonly batches = new OpenBatches();
  /** The files that the previous poll found overwritten. Only a listing made after that is sure to show their copies. */
  private readonly overwrites: { file: FollowedFile; content: OverwrittenContent }[] = [];

  constructor(
    private readonly paths: FollowedPath[],
    private readonly outbox: Outbox,
  ) {}

  get pathsWithUnreadBytes(): string[] {
    return [...this.files.values()].filter((file) => file.hasUnreadBytes).map((file) => file.path);
  }

  /**
   * Lists the files and reads what is new. To bound memory, old and long files are read only as fast as the outbox sends them.
   * Returns false if some file is still unread because the outbox did not catch up within `maxWaitMs`.
   */
  async poll(maxWaitMs: number): Promise<boolean> {
    await this.updateFiles();
    const files = [...this.files.values()];
    const heldOpen = new Set(files.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, MAX_OPEN_FILES));
    for (const file of heldOpen) await file.open();
    await this.resolveOverwrites([...heldOpen]);

    const deadline = Date.now() + maxWaitMs;
    const waitForOutbox = async (): Promise<boolean> => {
      if (Date.now() >= deadline) return false;
      const isIdle = await waitAtMost(deadline - Date.now(), this.outbox.waitUntilIdle());
      return isIdle && !this.outbox.failure;
    };
    let isAllRead = true;
    for (const file of files) {
      if (file.isOldAndUnread && !(await waitForOutbox())) isAllRead = false;
      else {
        const content = await file.readNewBytes(waitForOutbox);
        if (content) this.overwrites.push({ file, content });
        if (file.isPaused) isAllRead = false;
        file.releaseIfQuiet();
      }
      if (!heldOpen.has(file)) await file.close();
    }
    // A file that is still unread may hold another batch with the same ids.
    if (isAllRead) this.joinBatches();
    return isAllRead;
  }

  async finish(): Promise<void> {
    for (const { content } of this.overwrites) content.reportLoss();
    for (const file of this.files.values()) await file.close();
    for (const file of this.files.values()) file.finish();
    this.joinBatches();
  }

  private readonly onParsed = (parser: GrowingFile): void => {
    this.batches.takeFrom(parser);
    this.sendPieces(parser);
  };

  private sendPieces(parser: GrowingFile): void {
    for (const piece of parser.takePieces()) this.outbox.add(piece);
  }

  private async updateFiles(): Promise<void> {
    const listings = await Promise.all(this.paths.map((path) => path.list()));
    const listedById = new Map(listings.flat().map((listed) => [getFileId(listed), listed]));
    for (const [id, file] of this.files) {
      await file.update(listedById.get(id));
      if (!file.isGoneForGood) continue;
      if (file.hasUnreadBytes) warn(`${file.path} was removed before it could be read.`);
      file.finish();
      await file.close();
      this.files.delete(id);
    }
    for (const [id, listed] of listedById) if (!this.files.has(id)) this.files.set(id, new FollowedFile(listed, this.onParsed));
  }

  /** Nothing is lost if an overwritten file was copied first, as by logrotate's `copytruncate`: the copy is followed like any file. */
  private async resolveOverwrites(candidates: FollowedFile[]): Promise<void> {
    for (const { file, content } of this.overwrites.splice(0)) {
      const areCopies = await Promise.all(candidates.map((candidate) => candidate !== file && candidate.isCopyOf(content)));
      if (!areCopies.includes(true)) content.reportLoss();
    }
  }

  private joinBatches(): void {
    const { answeredFiles, problems } = this.batches.join();
    for (const problem of problems) warn(formatProblemLine(problem));
    for (const parser of answeredFiles) this.sendPieces(parser);
  }
}

/** Runs until Ctrl-C, and then sends what is left. Throws if anything remains unsent. */
export async function followPaths(paths: string[], dashboard: Dashboard): Promise<void> {
  if (paths.includes("-"))
    throw new Error("--follow cannot read standard input. Name a file or a folder, or leave out --follow.");
  const outbox = new Outbox(dashboard);
  const follower = new Follower(await Promise.all(paths.map(FollowedPath.create)), outbox);
  const signal = listenForStop();
  const errors: unknown[] = [];
  try {
    while (!signal.aborted && !outbox.failure) {
      const isAllRead = await follower.poll(POLL_INTERVAL_MS);
      if (isAllRead) await sleep(POLL_INTERVAL_MS);
    }
    outbox.beginStopping();
    // The second poll finds the files that were rotated during the first.
    await follower.poll(Infinity);
    await follower.poll(Infinity);
  } catch (error) {
    errors.push(error);
  }
  outbox.beginStopping();
  await follower.finish().catch((error: unknown) => errors.push(error));
  await outbox.waitUntilIdle();

  const unsent = [
    ...[...outbox.countUnsent()].map(([name, requests]) => `${formatCount(requests, "request")} of ${name}`),
    ...follower.pathsWithUnreadBytes.map((path) => `the unread part of ${path}`),
  ];
  for (const description of unsent) warn(`Not sent: ${description}.`);
  if (unsent.length > 0)
    warn("Upload those files again, with their rotated copies. The server skips requests that it already has.");
  if (errors.length > 0) throw errors[0];
  if (unsent.length > 0) throw outbox.failure ?? new Error("Not all files could be read.");
}
