import { once } from "node:events";
import { closeSync, mkdtempSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createDiskFullError, isFullDiskMessage, measureDiskSpace } from "./disk-space";
import { type EmbeddedThread, type Failure, startThread } from "./embedded-thread";
import { lockFolder } from "./folder-lock";

/**
 * Runs the embedded database: PGlite, which is Postgres compiled to WebAssembly, in a worker thread behind a private socket.
 *
 * Problem: a Postgres server restarts itself after a crash, but PGlite does not. So this file supervises it.
 *
 * Example: the disk fills up and Postgres stops. Every query then fails at once with ENOSPC, and does not hang. Once the disk has
 * gained a megabyte, a new thread replays the write-ahead log, and queries work again.
 *
 * Invariant: at most one Postgres runs on a data folder. A file lock keeps other processes out, and a crashed thread is ended
 * before the next starts. Every acknowledged commit is in the write-ahead log (see `disk-sync.ts`), so a restart loses none.
 */

export interface EmbeddedPostgres {
  /** Throws at once while Postgres is down: ENOSPC if the disk is full, and ECONNREFUSED otherwise. */
  connect(): Promise<Socket>;
  stop(): Promise<void>;
}

/**
 * A start keeps a core busy for a second or more. So after a failed start, free space is polled every second, and the next
 * attempt comes when the disk has gained a megabyte, or after 30 polls.
 */
const RETRY = { pollMs: 1000, polls: 30, gainedBytes: 1024 * 1024 };

function createSocketFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "prefixscope-"));
  } catch (error) {
    throw isFullDiskMessage((error as Error).message) ? createDiskFullError(tmpdir()) : error;
  }
}

/** Starts PGlite, and starts it again after each crash. */
class Supervisor implements EmbeddedPostgres {
  private thread: EmbeddedThread | undefined;
  private socket: Socket | undefined;
  private outage: Failure | null = null;
  private readonly stopping = new AbortController();

  constructor(
    private readonly dataDir: string,
    private readonly socketPath: string,
  ) {}

  async start(): Promise<Failure | null> {
    const thread = startThread(join(this.dataDir, "postgres"), this.socketPath);
    this.thread = thread;
    const failure = await thread.started;
    if (failure) await thread.stop();
    else void thread.failed.then((crash) => this.recover(thread, crash));
    return failure;
  }

  async connect(): Promise<Socket> {
    if (this.outage) throw this.toError(this.outage);
    const socket = connect(this.socketPath);
    this.socket = socket;
    await once(socket, "connect");
    return socket;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.thread?.stop();
  }

  private toError({ full }: Failure): Error {
    if (full) return createDiskFullError(this.dataDir);
    return Object.assign(new Error("The embedded database has stopped."), { code: "ECONNREFUSED" });
  }

  private async recover(crashed: EmbeddedThread, crash: Failure): Promise<void> {
    const { signal } = this.stopping;
    if (signal.aborted) return;
    this.outage = crash;
    this.socket?.destroy(this.toError(crash));
    // The crash's own message is not printed, because it could quote a prompt.
    console.error(
      crash.full
        ? `The embedded database has stopped, as the disk that holds ${this.dataDir} is full. It starts again when there is room.`
        : "The embedded database has stopped unexpectedly. It is being started again.",
    );
    await crashed.stop();
    while (this.outage && !signal.aborted) {
      const previousFailure: Failure = this.outage;
      const freeBefore = this.measureFreeBytes();
      this.outage = await this.start();
      if (signal.aborted) return;
      if (!this.outage) return console.error("The embedded database is running again.");
      const isStillFull = previousFailure.full && this.outage.full;
      if (!isStillFull && this.outage.reason !== previousFailure.reason)
        console.error(`The embedded database does not open: ${this.outage.reason}`);
      await this.waitForFreeBytes(freeBefore + RETRY.gainedBytes);
    }
  }

  private measureFreeBytes(): number {
    return measureDiskSpace(this.dataDir)?.free ?? 0;
  }

  private async waitForFreeBytes(bytes: number): Promise<void> {
    const { signal } = this.stopping;
    for (let poll = 0; poll < RETRY.polls && !signal.aborted; poll++) {
      await sleep(RETRY.pollMs, null, { signal }).catch(() => {});
      if (this.measureFreeBytes() >= bytes) return;
    }
  }
}

/** PGlite has no authentication, so it listens on a socket that only this user can reach, and never on a TCP port. */
export async function startEmbedded(dataDir: string): Promise<EmbeddedPostgres> {
  const lock = await lockFolder(dataDir);
  const socketDir = createSocketFolder();
  const socketPath = process.platform === "win32" ? `\\\\.\\pipe\\${basename(socketDir)}` : join(socketDir, "postgres");
  const supervisor = new Supervisor(dataDir, socketPath);
  const stop = async (): Promise<void> => {
    await supervisor.stop();
    rmSync(socketDir, { recursive: true, force: true });
    closeSync(lock);
  };

  const failure = await supervisor.start();
  if (!failure) return { connect: () => supervisor.connect(), stop };
  await stop();
  throw failure.full
    ? createDiskFullError(dataDir)
    : new Error(`The embedded database in ${dataDir} does not open: ${failure.reason}`);
}
