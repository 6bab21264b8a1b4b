import { buildObjectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { formatGapLine } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";
import { buildBodyText } from "@/lib/log/request-body";
import { splitOpenKey } from "@/lib/log/request-keys";
import { EXPORT_VERSION } from "./formats/export-note";

const toJsonUnlessNull = (value: unknown): string | undefined => (value === null ? undefined : JSON.stringify(value));

function formatRequestLine(content: ContentStore, request: LoggedRequest): string {
  const { format, endpoint, model, betas, unlogged, caveats, tags, response, startedAt } = request;
  const { repeat } = splitOpenKey(request.openKey);
  const partial = response?.partial;
  const note = { version: EXPORT_VERSION, format, endpoint, model, betas, unlogged, caveats, repeat, tags, partial };
  return buildObjectText({
    timestamp: toJsonUnlessNull(startedAt === null ? null : new Date(startedAt)),
    session: toJsonUnlessNull(request.sessionHint),
    request: buildObjectText({
      url: toJsonUnlessNull(request.url),
      headers: toJsonUnlessNull(request.headers),
      body: buildBodyText(content, request),
    }),
    response: response
      ? buildObjectText({
          status: String(response.status),
          headers: JSON.stringify(response.headers),
          body: response.body ? content.text(response.body) : undefined,
        })
      : undefined,
    prefixscope: JSON.stringify(note),
  });
}

/** Writes the log in our own format, as lines that end in a newline. Importing the lines gives the same verdicts and keys. */
export function* writeLogLines({ content, requests, gaps }: Log): Generator<string> {
  for (const request of requests) yield `${formatRequestLine(content, request)}\n`;
  yield* gaps.map(formatGapLine);
}
