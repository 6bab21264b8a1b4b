import { toExcerpt } from "@/lib/base/words";
import { CallCredentials } from "@/lib/credentials/call-credentials";
import type { Problem } from "@/lib/log/log";
import { RetryableError } from "./retry";

/**
 * The client of a dashboard's `POST /api/imports`, shared by the wrapper and the commands. It builds the request and interprets the
 * response. Moving the bytes is left to a transport: the wrapper has only `fetch` (`dashboard-uploader.ts`), while the commands
 * stream files for longer than the five minutes that `fetch` allows (`lib/cli/upload/dashboard.ts`).
 */

export interface UploadClientSettings {
  /** The dashboard's address, such as `https://prefixscope.example`. */
  url: URL;
  token: string | undefined;
  tags: string[];
  /** What to tell the user after an error response that has no message, such as "Check --url." */
  urlAdvice: string;
  /** What to tell the user after a 401, in place of the server's message. */
  tokenAdvice?: string;
  /** Called for each record that the server could not read, whether or not it accepted the upload. */
  onProblem?(problem: Problem): void;
}

/** The body is either one file, which needs a name, or several files as multipart. */
export type UploadFormat = { fileName: string } | { multipartBoundary: string };

/** A POST request without its body, which the transport holds. */
export interface UploadRequestHead {
  url: URL;
  headers: Record<string, string>;
}

export interface UploadHttpResponse {
  status: number;
  retryAfter: string | null;
  /** The parsed body, or null if it is not JSON. */
  json: unknown;
}

/** Sends one request. Throws a `RetryableError` if no response comes. */
export type UploadTransport = (head: UploadRequestHead) => Promise<UploadHttpResponse>;

interface ResponseBody {
  problems?: Problem[];
  error?: { message?: string };
}

/** The server sends this status only after it has committed the upload. */
export const UPLOAD_STORED = 201;
const MAX_REASON_LENGTH = 1000;

/** The header holds seconds ("120") or a date ("Mon, 05 Oct 2026 09:00:00 GMT"). Returns milliseconds from now. */
function parseRetryAfter(header: string | null): number | null {
  if (header === null) return null;
  if (/^\d+(?:\.\d+)?$/.test(header)) return Number(header) * 1000;
  const date = /[a-z]/i.test(header) ? Date.parse(header) : Number.NaN;
  return Number.isNaN(date) ? null : Math.max(0, date - Date.now());
}

export class UploadClient {
  private readonly token: string;

  constructor(private readonly settings: UploadClientSettings) {
    this.token = settings.token?.trim() ?? "";
  }

  /** Makes one attempt, and returns the JSON of a successful response. After a `RetryableError` the caller may try again. */
  async upload(format: UploadFormat, transport: UploadTransport): Promise<unknown> {
    const { status, retryAfter, json } = await transport(this.buildRequestHead(format));
    const body = json as ResponseBody | null;
    if (Array.isArray(body?.problems)) for (const problem of body.problems) this.settings.onProblem?.(problem);
    if (status === UPLOAD_STORED) return body;
    const message = `${this.settings.url.origin} answered ${status}. ${this.explainRefusal(status, body)}`;
    const isRetryable = status >= 500 || status === 429;
    throw isRetryable ? new RetryableError(message, parseRetryAfter(retryAfter)) : new Error(message);
  }

  buildRequestHead(format: UploadFormat): UploadRequestHead {
    const headers: Record<string, string> = {};
    const query = new URLSearchParams();
    if ("fileName" in format) {
      headers["content-type"] = "application/octet-stream";
      query.set("name", format.fileName);
    } else {
      headers["content-type"] = `multipart/form-data; boundary=${format.multipartBoundary}`;
    }
    if (this.token) headers.authorization = `Bearer ${this.token}`;
    for (const tag of this.settings.tags) query.append("tag", tag);

    const url = new URL(this.settings.url);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/api/imports`;
    url.search = String(query);
    return { url, headers };
  }

  /** Returns one line that is safe to print, and ends as a sentence does. */
  private explainRefusal(status: number, body: ResponseBody | null): string {
    const { url, urlAdvice, tokenAdvice } = this.settings;
    if (status === 401 && tokenAdvice) return tokenAdvice;
    // A proxy in front of the dashboard may quote the token in its error.
    const credentials = new CallCredentials(url.href, [["authorization", this.token]]);
    const reason = toExcerpt(credentials.mask(String(body?.error?.message ?? urlAdvice)), MAX_REASON_LENGTH);
    return /[.?…]$/.test(reason) ? reason : `${reason}.`;
  }
}
