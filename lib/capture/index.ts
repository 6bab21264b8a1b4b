import { findTagFault, MAX_TAGS, TOO_MANY_TAGS } from "@/lib/log/tags";
import { DashboardUploader } from "./dashboard-uploader";
import { type InterceptedRequest, interceptRequest } from "./intercept";
import type { OpenCall } from "./open-call";
import { waitAtMost } from "./runtime";
import { Warnings, WrapperLog } from "./wrapper-log";

/**
 * `prefixscope/capture`, "the wrapper": a `fetch` that logs an agent's calls to Claude. This folder imports none of Node's modules
 * statically, so that it also runs in browsers and on Cloudflare Workers.
 *
 * A call is copied (`intercept.ts`), held until its reply ends (`open-call.ts`), and formatted without credentials (`log-line.ts`).
 * If its URL does not say whose model it calls, `call-sorter.ts` decides first whether it is kept.
 * `wrapper-log.ts` then appends the line to a file (`log-file.ts`), queues it for a dashboard (`upload-queue.ts`), or both.
 */

export interface CaptureOptions {
  /** A log file to append to. */
  file?: string;
  /** The address of a dashboard to send calls to. */
  url?: string;
  /** An API token, which a dashboard in team mode requires. */
  token?: string;
  /** Tags for the sessions on the dashboard. */
  tags?: string[];
  /** The id of the session that the calls belong to, or a function that returns the id at the start of each call. */
  session?: string | (() => string | undefined);
  /** The `fetch` to wrap; by default the global one. Uploads to the dashboard always use the global one. */
  fetch?: typeof fetch;
  /**
   * The size of the upload queue in MB of text; 32 by default. Calls that do not fit are not sent to the dashboard. If this option is
   * set, a single call that is larger is not written to the file either.
   */
  maxQueueMb?: number;
  /** Receives warnings, such as for dropped calls; by default `console.warn`. */
  onWarning?: (message: string) => void;
}

export interface Flushed {
  /** The calls dropped since the wrapper was created. A call that both the file and the dashboard failed to take counts twice. */
  dropped: number;
  /** The calls that were still open, or not yet uploaded, when the time ran out. */
  waiting: number;
}

export interface Capture {
  fetch: typeof fetch;
  /** Waits until the calls made so far are written and uploaded, for `timeoutMs` at most (10 seconds by default). Never rejects. */
  flush(timeoutMs?: number): Promise<Flushed>;
  /** Returns how many calls went to other vendors' models. Nothing else is kept of them. */
  countOtherVendorCalls(): number;
}

/** How long an error reply is held back until its body is logged, and how much longer a 400 is held until it is uploaded. */
const ERROR_REPLY_WAIT_MS = 500;

/** Leaves out the tags for which a dashboard would refuse every upload. */
function keepValidTags(tags: string[] | undefined, warnings: Warnings): string[] {
  const distinct = new Set(tags?.map((tag) => String(tag).trim()));
  return [...distinct].filter((tag, index) => {
    const fault = index < MAX_TAGS ? findTagFault(tag) : TOO_MANY_TAGS;
    if (fault) warnings.warnOnce(`A tag was ignored. ${fault}`);
    return !fault;
  });
}

/** Wraps `fetch` so that calls to Claude are logged. A failure to log is a warning, and never fails an API call. */
export function capture(options: CaptureOptions): Capture {
  const { file, url, token, session, maxQueueMb, onWarning = (message) => console.warn(message) } = options;
  // Read now, because the agent may go on to replace the global `fetch` with this wrapper.
  const globalFetch = globalThis.fetch;
  const wrappedFetch = options.fetch ?? globalFetch;
  const warnings = new Warnings(onWarning);
  const tags = keepValidTags(options.tags, warnings);
  let dashboard: DashboardUploader | null = null;
  try {
    if (url) dashboard = new DashboardUploader(url, token, tags, globalFetch);
  } catch {
    warnings.warn(
      "Nothing is sent to the dashboard. `url` must be an http or https address without a password, and `token` must be an API token.",
    );
  }
  if (!file && !url) warnings.warn("Nothing is logged, because neither `file` nor `url` is set.");
  const log = new WrapperLog({ file, dashboard, tags, maxQueueMb }, warnings);

  /** Returns null for a request that will not be logged. */
  function openCall(input: RequestInfo | URL, init?: RequestInit): OpenCall | null {
    if (!file && !dashboard) return null;
    let request: InterceptedRequest | null = null;
    try {
      request = interceptRequest(input, init);
    } catch {
      // The arguments have no address or method that could be read, so `fetch` refuses them too.
    }
    if (request?.route === "other_vendor") log.sorter.otherVendorCalls++;
    if (!request || request.route === "other_vendor") return null;
    return log.openCall(request, () => (typeof session === "function" ? session() : session));
  }

  /** An agent may exit on seeing an error status, without reading the body. A 400 is often the very call that the log is kept for. */
  async function waitUntilErrorIsLogged(call: OpenCall, status: number): Promise<void> {
    await waitAtMost(ERROR_REPLY_WAIT_MS, call.ended);
    if (status === 400 && call.isKept) await log.flushEndedCalls(ERROR_REPLY_WAIT_MS);
  }

  return {
    async fetch(input, init, ...rest) {
      const call = openCall(input, init);
      if (!call) return wrappedFetch(input, init, ...rest);
      let response: Response;
      try {
        response = await wrappedFetch(input, init, ...rest);
      } catch (error) {
        await log.fileReady;
        call.end();
        throw error;
      }
      await log.fileReady;
      const watched = call.watch(response);
      // A mock of `fetch` may resolve with nothing.
      if (response?.status >= 400) await waitUntilErrorIsLogged(call, response.status);
      return watched;
    },

    async flush(timeoutMs = 10_000) {
      if (await log.flush(timeoutMs)) return { dropped: warnings.droppedCalls, waiting: 0 };
      const waiting = log.waitingCalls;
      warnings.warn(`\`flush\` timed out. ${waiting} ${waiting === 1 ? "call is" : "calls are"} still open or not uploaded yet.`);
      return { dropped: warnings.droppedCalls, waiting };
    },

    countOtherVendorCalls: () => log.sorter.otherVendorCalls,
  };
}
