import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { counted } from "@/lib/base/words";
import { PassingFault, uploadFault } from "@/lib/capture/upload-queue";
import { CallCredentials } from "@/lib/credentials/call-credentials";
import { fileInputs } from "@/lib/import/file-inputs";
import type { LogInput } from "@/lib/import/files/log-input";
import type { ImportResult } from "@/lib/server/imports/import-result";
import { openRequest } from "../shared/open-request";
import { problemLine } from "../shared/read-paths";
import { safeLine, warn } from "../shared/terminal";
import { retried } from "./retried-upload";

interface Payload {
  query: Record<string, string>;
  type: string;
  chunks: AsyncIterable<Uint8Array | string> | Iterable<string>;
}

type Reply = Partial<ImportResult> & { error?: { message?: string } };

interface Answer {
  status: number;
  retryAfter: string | undefined;
  reply: Reply;
}

const RAW = "application/octet-stream";
const SILENCE_MS = 10 * 60_000;

async function* multipart(files: LogInput[], boundary: string): AsyncGenerator<Uint8Array | string> {
  for (const { name, bytes } of files) {
    const encoded = Buffer.from(name).toString("hex").replace(/../g, "%$&");
    yield `--${boundary}\r\ncontent-disposition: form-data; name="file"; filename*=UTF-8''${encoded}\r\n\r\n`;
    yield* bytes;
    yield "\r\n";
  }
  yield `--${boundary}--\r\n`;
}

/** One file goes as the body, which spares the server a search for boundaries. */
function payloadOf(files: LogInput[]): Payload {
  const [only, ...others] = files;
  if (only && others.length === 0) return { query: { name: only.name }, type: RAW, chunks: only.bytes };
  const boundary = randomUUID();
  return { query: {}, type: `multipart/form-data; boundary=${boundary}`, chunks: multipart(files, boundary) };
}

async function isReadOnce(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => null);
  return path === "-" || (found !== null && !found.isFile() && !found.isDirectory());
}

/** A server that takes uploads. Each session's link is printed once, alone on a line of standard output. */
export class Dashboard {
  private readonly printed = new Set<string>();
  private readonly token = process.env.PREFIXSCOPE_TOKEN?.trim();

  constructor(
    private readonly url: URL,
    private readonly tags: string[] = [],
    /** Standard output is taken, so the links go to standard error. */
    private readonly quiet = false,
  ) {}

  /** As one import, so that files which belong together are joined. */
  async uploadFiles(paths: string[]): Promise<void> {
    const readOnce = await Promise.all(paths.map(isReadOnce));
    const upload = async (): Promise<void> => {
      const files: LogInput[] = [];
      for await (const file of fileInputs(paths)) files.push(file);
      await this.uploadInputs(files);
    };
    await retried(upload, readOnce.includes(true) ? "Standard input and pipes cannot be sent twice." : null);
  }

  async uploadInputs(files: LogInput[]): Promise<void> {
    const { requests, duplicates } = await this.send(payloadOf(files));
    console.error(`${counted(requests, "new request")}, ${duplicates} already known.`);
  }

  async uploadLines(name: string, lines: Iterable<string>, signal?: AbortSignal): Promise<void> {
    await this.send({ query: { name }, type: RAW, chunks: lines }, signal);
  }

  private async send(payload: Payload, signal?: AbortSignal): Promise<ImportResult> {
    const { status, retryAfter, reply } = await this.post(payload, signal);
    for (const problem of reply.problems ?? []) warn(problemLine(problem));
    if (status !== 201 || !reply.sessions) {
      const reason = status === 401 ? "Set PREFIXSCOPE_TOKEN to a valid API token." : (reply.error?.message ?? "Check --url.");
      // A proxy before the server may quote what it was sent.
      const credentials = new CallCredentials(this.url.href, [["authorization", this.token ?? ""]]);
      throw uploadFault(
        status,
        `${this.url.origin} answered ${status}. ${safeLine(credentials.mask(String(reason)))}`,
        retryAfter,
      );
    }
    for (const { url } of reply.sessions) {
      if (!this.printed.has(url)) console[this.quiet ? "error" : "log"](safeLine(url));
      this.printed.add(url);
    }
    return reply as ImportResult;
  }

  private async post({ query, type, chunks }: Payload, signal?: AbortSignal): Promise<Answer> {
    const { token } = this;
    const headers = {
      // Else a server that refuses the upload hangs up on it, and its reason is lost.
      connection: "keep-alive",
      "content-type": type,
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const search = new URLSearchParams(query);
    for (const tag of this.tags) search.append("tag", tag);
    const request = openRequest(this.url, `/api/imports?${search}`, { method: "POST", headers, agent: false, signal });
    request.setTimeout(SILENCE_MS, () => request.destroy());
    const answered = once(request, "response") as Promise<[IncomingMessage]>;
    const sent = pipeline(chunks, request);
    try {
      // A refusal can come while the body is still on its way.
      const [response] = await Promise.race([answered, sent.then(() => answered)]);
      const reply = (await json(response).catch(() => null)) as Reply | null;
      return { status: response.statusCode ?? 0, retryAfter: response.headers["retry-after"], reply: reply ?? {} };
    } catch (failure) {
      const error = (await sent.then(() => failure).catch((cause: unknown) => cause)) as NodeJS.ErrnoException;
      // Without a code it is not the network's: a file could not be read.
      if (!error.code) throw error;
      throw new PassingFault(`No answer from ${this.url.origin} (${error.code}). Is \`prefixscope serve\` running there?`);
    } finally {
      request.destroy();
    }
  }
}
