import { MAX_TAGS, TOO_MANY_TAGS, tagFault } from "@/lib/log/tags";
import { type DashboardDestination, toDashboard } from "./dashboard-uploader";
import type { OpenCall } from "./open-call";
import { noteCall } from "./sent-call";
import { within } from "./upload-queue";
import { Warnings } from "./warnings";
import { WrapperLog } from "./wrapper-log";

export interface CaptureOptions {
  /** A log file to append to. */
  file?: string;
  /** The address of a dashboard to send calls to. */
  url?: string;
  /** A team server's API token. */
  token?: string;
  tags?: string[];
  /** The session that the calls belong to. A function is asked at the start of each call. */
  session?: string | (() => string | undefined);
  /** The `fetch` to wrap; by default the global one. The dashboard is always reached with the global one. */
  fetch?: typeof fetch;
  /** How much may wait for the dashboard before calls are dropped, in MB of text; 32 by default. If it is set, a larger call is not written to the file either. */
  maxQueueMb?: number;
  /** Hears of dropped calls and other faults; by default `console.warn`. */
  onWarning?: (message: string) => void;
}

/** Calls since the start. With two destinations, each counts for itself. */
export interface Flushed {
  dropped: number;
  /** Still under way, or not yet delivered, when the time ran out. */
  waiting: number;
}

export interface Capture {
  fetch: typeof fetch;
  /** Waits until the calls so far are delivered, for `timeoutMs` at most (10 seconds by default). It never rejects. */
  flush(timeoutMs?: number): Promise<Flushed>;
}

/** How long an error reply is held back for its body, and a 400 also for the dashboard. */
const REFUSAL_WAIT_MS = 500;

function chooseTags(wanted: string[] | undefined, warnings: Warnings): string[] {
  return [...new Set(wanted?.map((tag) => String(tag).trim()))].filter((tag, index) => {
    const fault = index < MAX_TAGS ? tagFault(tag) : TOO_MANY_TAGS;
    if (fault) warnings.warnOnce(`a tag is left out. ${fault}`);
    return !fault;
  });
}

/** Wraps `fetch` so that calls to Claude are logged. Nothing that goes wrong in here reaches a call. */
export function capture(options: CaptureOptions): Capture {
  const { file, url, token, session, maxQueueMb, onWarning = (message) => console.warn(message) } = options;
  // Taken now, so that the wrapper can itself become the global one.
  const plain = globalThis.fetch;
  const send = options.fetch ?? plain;
  const warnings = new Warnings(onWarning);
  const tags = chooseTags(options.tags, warnings);
  let dashboard: DashboardDestination | null = null;
  try {
    if (url) dashboard = toDashboard(url, token, tags, plain);
  } catch {
    warnings.warn(
      "nothing is sent, because `url` is not an http or https address without a password, or `token` is not a token.",
    );
  }
  if (!file && !url) warnings.warn("nothing is logged, because neither `file` nor `url` is set.");
  const log = new WrapperLog({ file, dashboard, tags, maxQueueMb }, warnings);

  /** Null for a call that is not logged. */
  function begin(input: RequestInfo | URL, init?: RequestInit): OpenCall | null {
    try {
      const sent = file || dashboard ? noteCall(input, init) : null;
      return sent && log.open(sent, typeof session === "function" ? session() : session);
    } catch {
      const lose = (): void => log.lose("the request or its session could not be read.", "");
      if (log.loading) void log.loading.then(lose);
      else lose();
      return null;
    }
  }

  /** An agent may die of a status without reading the body, and a 400 is the call that its log is for. */
  async function logRefusal(call: OpenCall, status: number): Promise<void> {
    await within(REFUSAL_WAIT_MS, call.ended);
    if (status === 400) await log.flushEnded(REFUSAL_WAIT_MS);
  }

  return {
    async fetch(input, init, ...rest) {
      const call = begin(input, init);
      if (!call) return send(input, init, ...rest);
      let response: Response;
      try {
        response = await send(input, init, ...rest);
      } catch (error) {
        await log.loading;
        call.end();
        throw error;
      }
      await log.loading;
      const watched = call.watch(response);
      if (response?.status >= 400) await logRefusal(call, response.status);
      return watched;
    },

    async flush(timeoutMs = 10_000) {
      if (await log.flush(timeoutMs)) return { dropped: warnings.dropped, waiting: 0 };
      const { waiting } = log;
      warnings.warn(`${waiting} ${waiting === 1 ? "call is" : "calls are"} not delivered yet.`);
      return { dropped: warnings.dropped, waiting };
    },
  };
}
