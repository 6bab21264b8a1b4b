import type { JsonNode } from "@/lib/json/node";
import type { Body } from "../api/bodies";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { Format } from "./format";
import { readHttpCall, readStatus } from "./http-call";

/** Reads a HAR `postData` or `content`. Polly.js writes a compressed body as a JSON list of chunks, in hex or base64. */
function readBody(content: JsonNode): Body {
  const text = content.get("text");
  const base64 = content.any("encoding", "_encoding").string() === "base64";
  if (!base64 && content.get("_isBinary").text() !== "true") return text;
  const chunks = text.unquoted().isArray ? text.unquoted().items() : [text];
  return Buffer.concat(chunks.map((chunk) => Buffer.from(chunk.string() ?? "", base64 ? "base64" : "hex")));
}

export const har: Format = {
  id: "har",
  name: "HAR",
  cannotProve: [],
  recognises: ({ node }) => node.has("startedDateTime", "request"),
  open: (reading) => ({
    read(found) {
      const request = found.node.get("request");
      const response = found.node.get("response");
      // Chrome saves a stream's events here, and often omits the response text.
      const events = found.node.get("_eventSourceMessages");
      const content = response.get("content");
      const body = events.first().exists && !content.get("text").string() ? events : readBody(content);
      const call = {
        format: har.id,
        method: request.get("method").string(),
        url: request.get("url").string(),
        headers: readHeaders(request.get("headers")),
        body: readBody(request.get("postData")),
        startedAt: readTime(found.node.get("startedDateTime")),
        response: { status: readStatus(response), headers: readHeaders(response.get("headers")), body },
      };
      readHttpCall(found, call, reading);
    },
  }),
};
