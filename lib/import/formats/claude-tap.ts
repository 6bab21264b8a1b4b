import { type JsonNode, parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { LimitError } from "@/lib/log/limits";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { SourceLine } from "../source";
import type { Format, Reading } from "./format";
import { readHttpCall, readStatus } from "./http-call";

const BUNDLE = "__claude_tap_compact_trace__";
const BLOB = "__claude_tap_blob_ref__";
/** The deepest blob reference stands for one message, at `/request/body/messages/N`. Anything deeper is the user's own data. */
const MAX_BLOB_DEPTH = 4;

function readRecord(where: SourceLine, record: JsonNode, reading: Reading): void {
  const request = record.get("request");
  const response = record.get("response");
  const events = response.get("sse_events");
  const endedAt = readTime(record.get("timestamp"));
  const durationMs = Math.max(0, Math.round(record.get("duration_ms").number() ?? 0));
  const call = {
    format: claudeTap.id,
    method: request.get("method").string(),
    url: request.get("path").string(),
    headers: readHeaders(request.get("headers")),
    body: request.get("body"),
    startedAt: endedAt && Math.max(0, endedAt - durationMs),
    response: {
      status: readStatus(response),
      headers: readHeaders(response.get("headers")),
      body: events.first().exists ? events : response.get("body"),
    },
  };
  readHttpCall(where, call, reading);
}

/** Reads a compact bundle, which stores each message once in `blobs` and refers to it by hash. */
function readBundle(where: SourceLine, bundle: JsonNode, reading: Reading): void {
  const { collector } = reading;
  const { limits } = collector.json;
  const blobs = new Map([...bundle.get("blobs").members()].map(([hash, blob]) => [hash, blob.get("payload").text()]));
  for (const entry of bundle.get("records").items()) {
    let expandedLength = 0;
    let hasAllBlobs = true;
    const expand = (node: JsonNode, depth: number): string | undefined => {
      const hash = node.get(BLOB, "hash").string();
      if (hash !== null) {
        hasAllBlobs &&= blobs.has(hash);
        expandedLength += blobs.get(hash)?.length ?? 0;
        if (expandedLength > limits.recordBytes) throw new LimitError("recordBytes", limits);
        return blobs.get(hash);
      }
      if (depth === MAX_BLOB_DEPTH || (!node.isObject && !node.isArray)) return node.text();
      if (node.isArray) return buildArrayText(node.items().map((item) => expand(item, depth + 1)));
      return buildObjectText([...node.members()].map(([key, value]) => [key, expand(value, depth + 1)] as const));
    };
    const text = expand(entry.get("record").or(entry), 0) ?? "";
    collector.budget.expand(expandedLength);
    if (hasAllBlobs) readRecord(where, parseJson(text, collector.json), reading);
    else collector.addProblem(where, "A record refers to content that is missing from the bundle's blobs. It was skipped.");
  }
}

export const claudeTap: Format = {
  id: "claude-tap",
  name: "claude-tap",
  cannotProve: [
    "claude-tap can leave the signatures out of a streamed reply unless it stores the stream's events. A damaged signature then cannot be seen.",
  ],
  recognises: ({ node }) => node.has(BUNDLE) || (node.has("turn", "duration_ms") && node.get("request").has("path")),
  open: (reading) => ({
    read: (found) => (found.node.has(BUNDLE) ? readBundle : readRecord)(found, found.node, reading),
  }),
};
