import { ABSENT, type JsonNode } from "@/lib/json/node";
import type { Body } from "../api/bodies";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { Format } from "./format";
import { readHttpCall, readStatus } from "./http-call";

/**
 * Braintrust stores a stream as a list of events, without the blank lines between them. A large binary body is in another file,
 * and reads as absent.
 */
function readBody(side: JsonNode): Body {
  const body = side.get("body");
  const events = body.get("chunks").items();
  if (events.length > 0) return Buffer.from(events.map((event) => event.string()).join("\n\n"));
  const kind = body.get("kind").string();
  if (kind === "base64") return Buffer.from(body.get("value").string() ?? "", "base64");
  return kind === "json" || kind === "text" ? body.get("value") : ABSENT;
}

export const braintrust: Format = {
  id: "braintrust",
  name: "Braintrust cassette",
  cannotProve: ["Braintrust's recorder sorts the keys of a body and filters headers, so a change in key order cannot be seen."],
  recognises: ({ node }) => node.get("request", "body", "kind").isString && node.get("request").has("url"),
  open: (reading) => ({
    read(found) {
      const request = found.node.get("request");
      const response = found.node.get("response");
      const call = {
        format: braintrust.id,
        method: request.get("method").string(),
        url: request.get("url").string(),
        headers: readHeaders(request.get("headers")),
        body: readBody(request),
        startedAt: readTime(found.node.get("recordedAt")),
        response: { status: readStatus(response), headers: readHeaders(response.get("headers")), body: readBody(response) },
      };
      readHttpCall(found, call, reading);
    },
  }),
};
