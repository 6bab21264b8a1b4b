import type { JsonNode } from "@/lib/json/node";
import type { Body } from "../api/bodies";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import type { Format } from "./format";
import { readHttpCall, readStatus } from "./http-call";

/**
 * Removes the wrappers that recorders put around a body: `{string}` (vcrpy, Ruby VCR), `{type, content}` (pydantic-ai) and
 * base64.
 */
function unwrap(body: JsonNode, isBase64: boolean): Body {
  const base64 = (isBase64 ? body : body.get("base64_string")).string();
  if (base64 !== null) return Buffer.from(base64, "base64");
  if (body.has("string")) return unwrap(body.get("string"), false);
  const type = body.get("type").string() ?? "";
  return ["json", "text", "binary", "none"].includes(type) ? unwrap(body.get("content"), type === "binary") : body;
}

function readBody(side: JsonNode): Body {
  if (side.get("body_base64").exists) return unwrap(side.get("body_base64"), true);
  const body = side.any("parsed_body", "json_body", "body", "content");
  return unwrap(body, side.any("bodyEncoding", "body_encoding").string() === "base64");
}

export function readRecordedRequest(request: JsonNode): Pick<HttpCall, "method" | "url" | "headers" | "body"> {
  return {
    method: request.get("method").string(),
    url: request.any("uri", "url", "path").string(),
    headers: readHeaders(request.any("headers", "header")),
    body: readBody(request),
  };
}

export function readRecordedResponse(response: JsonNode): RawResponse {
  return { status: readStatus(response), headers: readHeaders(response.any("headers", "header")), body: readBody(response) };
}

/**
 * Test recordings. vcrpy, pydantic-ai, Ruby VCR, go-vcr and opencode use `request` and `response`; httpmock uses `when` and
 * `then`.
 */
export const cassette: Format = {
  id: "cassette",
  name: "Test cassette",
  cannotProve: ["A test recorder can filter headers and scrub or reorder what is in a body before it writes the cassette."],
  recognises: ({ node, within }) => (within?.endsWith("interactions") && node.has("request")) || node.has("when", "then"),
  open: (reading) => ({
    read(found) {
      const call = {
        ...readRecordedRequest(found.node.any("request", "when")),
        format: cassette.id,
        startedAt: readTime(found.node.get("recorded_at")),
        response: readRecordedResponse(found.node.any("response", "then")),
      };
      readHttpCall(found, call, reading);
    },
  }),
};
