import { objectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { gapLine } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";
import { bodyText } from "@/lib/log/request-body";
import { repeatOf } from "@/lib/log/request-keys";
import { EXPORT_VERSION } from "./formats/export-note";

const unlessNull = (value: unknown): string | undefined => (value === null ? undefined : JSON.stringify(value));

function logLine(content: ContentStore, request: LoggedRequest): string {
  const { format, endpoint, model, betas, unlogged, caveats, tags, response, startedAt } = request;
  const repeat = repeatOf(request.openKey);
  const partial = response?.partial;
  const paramHashes = request.unmaskedParams && [request.params, request.unmaskedParams];
  const note = { version: EXPORT_VERSION, format, endpoint, model, betas, unlogged, caveats, repeat, tags, partial, paramHashes };
  return objectText({
    timestamp: unlessNull(startedAt === null ? null : new Date(startedAt)),
    session: unlessNull(request.sessionHint),
    request: objectText({ url: unlessNull(request.url), headers: unlessNull(request.headers), body: bodyText(content, request) }),
    response: response
      ? objectText({
          status: String(response.status),
          headers: JSON.stringify(response.headers),
          body: response.body ? content.text(response.body) : undefined,
        })
      : undefined,
    prefixscope: JSON.stringify(note),
  });
}

/** The log in our own format, each line with its newline. Importing it gives the same keys and the same report. */
export function* logLines({ content, requests, gaps }: Log): Generator<string> {
  for (const request of requests) yield `${logLine(content, request)}\n`;
  yield* gaps.map(gapLine);
}
