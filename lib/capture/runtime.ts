/**
 * Timers and Node's modules, in a form that works in Node, in browsers and on Cloudflare Workers.
 *
 * Workers set the rules. One wrapper can serve many incoming requests there, and when a request ends, its timers and fetches are
 * cancelled and their promises never settle. So code in this folder never waits for a promise that another request may own. It
 * polls plain data with `waitUntil`, and detects cancelled work with a `Heartbeat`.
 */

/** Only workerd, the runtime of Cloudflare Workers, has this global. */
const IS_WORKERD = "WebSocketPair" in globalThis;

/** Undefined outside Node. Workers can have a `process` too, but it never exits and has no threads. */
export const nodeProcess: NodeJS.Process | undefined =
  IS_WORKERD || !globalThis.process?.versions?.node ? undefined : globalThis.process;

/** Loads a module such as `fs` synchronously. Returns undefined before Node 20.16, and in runtimes without the module. */
export function findNodeModule<Module>(name: string): Module | undefined {
  return globalThis.process?.getBuiltinModule?.(`node:${name}`) as Module | undefined;
}

/** The asynchronous fallback for `findNodeModule`. */
export function importNodeModule<Module>(name: string): Promise<Module> {
  // The specifier is computed, because a bundler for browsers fails on a literal "node:fs".
  const specifier = ["node", name].join(":");
  return import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
}

export type Timer = ReturnType<typeof setTimeout>;

/** A longer delay overflows, and the timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_POLL_INTERVAL_MS = 25;

/** Stops a timer from keeping a Node process alive. Does nothing in other runtimes, where a timer is a plain number. */
export function unref(timer: Timer): void {
  (timer as { unref?(): void }).unref?.();
}

/** Waits for `work`, for `ms` at most. Returns whether the work finished in time. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: Timer | undefined;
  const timeout = new Promise<boolean>((resolve) => {
    timer = setTimeout(() => resolve(false), Math.min(ms, MAX_TIMER_MS));
  });
  return Promise.race([work.then(() => true), timeout]).finally(() => clearTimeout(timer));
}

/** Polls `isDone`, for `ms` at most. Returns whether it became true in time. */
export async function waitUntil(ms: number, isDone: () => boolean): Promise<boolean> {
  const startedAt = Date.now();
  // The pauses are added up too, so that the wait still ends if the agent's tests have frozen `Date.now`.
  let pausedMs = 0;
  while (!isDone()) {
    if (Math.max(pausedMs, Date.now() - startedAt) >= ms) return false;
    const pauseMs = Math.min(MAX_POLL_INTERVAL_MS, 1 + Math.floor(pausedMs / 8));
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    pausedMs += pauseMs;
  }
  return true;
}

const BEAT_INTERVAL_MS = 200;
const DEAD_AFTER_MS = 1000;

/**
 * Shows whether an upload or an API call is still running. On Workers the heartbeat's timer is cancelled together with the work,
 * so a later request can see that the beats have stopped. Other runtimes cancel nothing: the work is alive until `stop`.
 */
export class Heartbeat {
  private lastBeatAt = 0;
  private isStopped = false;

  constructor() {
    if (IS_WORKERD) this.beat();
  }

  get isAlive(): boolean {
    return !this.isStopped && (!IS_WORKERD || Date.now() - this.lastBeatAt < DEAD_AFTER_MS);
  }

  stop(): void {
    this.isStopped = true;
  }

  private beat(): void {
    this.lastBeatAt = Date.now();
    if (!this.isStopped) setTimeout(() => this.beat(), BEAT_INTERVAL_MS);
  }
}
