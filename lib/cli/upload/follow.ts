import { setTimeout as sleep } from "node:timers/promises";
import { groupBy, sumOf } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import { within } from "@/lib/capture/upload-queue";
import type { GrowingFile } from "@/lib/import/growing-file";
import { problemLine } from "../shared/read-paths";
import { stopSignal } from "../shared/stop-signal";
import { warn } from "../shared/terminal";
import type { Dashboard } from "./dashboard";
import { FollowedFile, type Overwritten } from "./followed-file";
import { FollowedPath, idOf } from "./followed-path";
import { OpenBatches } from "./open-batches";
import { Outbox } from "./outbox";

const POLL_MS = 500;
/** So many files, the latest to change, are held open. */
const HELD_OPEN = 256;

/** Reads what is added to some paths, and hands it to the outbox. */
class Follower {
  private readonly files = new Map<string, FollowedFile>();
  private readonly batches = new OpenBatches();
  /** Found in the last round. Only the next listing is sure to show their copies. */
  private overwritten: [FollowedFile, Overwritten][] = [];

  constructor(
    private readonly paths: FollowedPath[],
    private readonly outbox: Outbox,
  ) {}

  get unread(): string[] {
    return [...this.files.values()].flatMap(({ isBehind, path }) => (isBehind ? path : []));
  }

  /** Old and long files are read only as fast as they are sent, which bounds memory. It gives false where `patienceMs` was too short for that. */
  async round(patienceMs: number): Promise<boolean> {
    await this.list();
    const files = [...this.files.values()];
    const held = new Set(files.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, HELD_OPEN));
    for (const file of held) await file.open();
    await this.lookForCopies([...held]);

    const until = Date.now() + patienceMs;
    const hasTurn = async (): Promise<boolean> =>
      Date.now() < until && (await within(until - Date.now(), this.outbox.settled())) && !this.outbox.failure;
    let isWhole = true;
    for (const file of files) {
      if (file.isOld && !(await hasTurn())) isWhole = false;
      else {
        const overwritten = await file.readOn(hasTurn);
        if (overwritten) this.overwritten.push([file, overwritten]);
        if (file.isWaiting) isWhole = false;
        file.rest();
      }
      if (!held.has(file)) await file.close();
    }
    // A file that is yet to be read may hold another batch with the same ids.
    if (isWhole) this.joinBatches();
    return isWhole;
  }

  async end(): Promise<void> {
    for (const [, overwritten] of this.overwritten) overwritten.giveUp();
    for (const file of this.files.values()) await file.close();
    for (const file of this.files.values()) file.end();
    this.joinBatches();
  }

  private readonly onChange = (log: GrowingFile): void => {
    this.batches.takeFrom(log);
    this.send(log);
  };

  private send(log: GrowingFile): void {
    for (const piece of log.takePieces()) this.outbox.add(piece);
  }

  private async list(): Promise<void> {
    const found = (await Promise.all(this.paths.map((path) => path.list()))).flat();
    const byId = new Map(found.map((listed) => [idOf(listed), listed]));
    for (const [id, file] of this.files) {
      await file.update(byId.get(id));
      if (!file.isOver) continue;
      if (file.isBehind) warn(`${file.path} was removed before it could be read.`);
      file.end();
      await file.close();
      this.files.delete(id);
    }
    for (const [id, listed] of byId) if (!this.files.has(id)) this.files.set(id, new FollowedFile(listed, this.onChange));
  }

  /** A copy is followed like any file, and has all that the overwritten one had. */
  private async lookForCopies(files: FollowedFile[]): Promise<void> {
    for (const [own, overwritten] of this.overwritten.splice(0)) {
      const copies = await Promise.all(files.map((file) => file !== own && file.isCopyOf(overwritten)));
      if (!copies.includes(true)) overwritten.giveUp();
    }
  }

  private joinBatches(): void {
    const { answered, problems } = this.batches.join();
    for (const problem of problems) warn(problemLine(problem));
    for (const log of answered) this.send(log);
  }
}

/** Runs until Ctrl-C, and then sends what is left. It fails if anything is left unsent. */
export async function follow(paths: string[], dashboard: Dashboard): Promise<void> {
  if (paths.includes("-")) throw new Error("--follow takes files and folders, not standard input. Upload that without it.");
  const outbox = new Outbox(dashboard);
  const follower = new Follower(await Promise.all(paths.map(FollowedPath.at)), outbox);
  const signal = stopSignal();
  const faults: unknown[] = [];
  try {
    while (!signal.aborted && !outbox.failure) if (await follower.round(POLL_MS)) await sleep(POLL_MS);
    outbox.hurry();
    // The second round finds what was rotated during the first.
    await follower.round(Infinity);
    await follower.round(Infinity);
  } catch (error) {
    faults.push(error);
  }
  outbox.hurry();
  await follower.end().catch((error: unknown) => faults.push(error));
  await outbox.settled();

  const unsent = [...groupBy(outbox.unsent(), ({ name }) => name)].map(
    ([name, pieces]) =>
      `${counted(
        sumOf(pieces, ({ requests }) => requests),
        "request",
      )} of ${name}`,
  );
  const left = [...unsent, ...follower.unread.map((path) => `what is unread in ${path}`)];
  for (const what of left) warn(`Not sent: ${what}.`);
  if (left.length > 0) warn("Upload those files, and any that were rotated from them. The server skips what it has.");
  if (faults.length > 0) throw faults[0];
  if (left.length > 0) throw outbox.failure ?? new Error("Not all files could be read.");
}
