import { readHeaders } from "../api/headers";
import { isSseText } from "../api/stream";
import { readTime } from "../api/times";
import type { Format } from "./format";
import { readHttpCall, readStatus } from "./http-call";

export const claudeTrace: Format = {
  id: "claude-trace",
  name: "claude-trace",
  cannotProve: [],
  recognises: ({ node }) => node.has("logged_at") && node.get("request").has("url"),
  open: (reading) => ({
    read(found) {
      const request = found.node.get("request");
      const response = found.node.get("response");
      const raw = response.get("body_raw");
      const call = {
        format: claudeTrace.id,
        method: request.get("method").string(),
        url: request.get("url").string(),
        headers: readHeaders(request.get("headers")),
        body: request.get("body"),
        startedAt: readTime(request.get("timestamp").or(found.node.get("logged_at"))),
        response: {
          status: readStatus(response),
          headers: readHeaders(response.get("headers")),
          body: isSseText(raw.string() ?? "") ? raw : response.get("body").or(raw),
        },
      };
      readHttpCall(found, call, reading);
    },
  }),
};
