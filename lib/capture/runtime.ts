const BEAT_MS = 200;
const DEAD_AFTER_MS = 1000;

/** Only workerd, the runtime of Cloudflare Workers, has this global. */
export const IS_WORKERD = "WebSocketPair" in globalThis;

/**
 * Tells whether some work is still going on. When a request to a Cloudflare Worker ends, its fetches and timers are cancelled and
 * their promises never settle. A later request sees that only by a timer that has stopped beating. Elsewhere work always ends.
 */
export class Pulse {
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
    if (!this.isStopped) setTimeout(() => this.beat(), BEAT_MS);
  }
}
