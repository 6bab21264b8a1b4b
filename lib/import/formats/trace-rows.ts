import { ABSENT, type JsonNode } from "@/lib/json/node";
import { readTime } from "../api/times";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

const inputOf = (row: JsonNode): JsonNode => row.any("input", "inputs").unquoted();

/** Only a whole request in the API's own shape will do. Most tracers keep the messages alone, or reshape them. */
function holdsRequest(row: JsonNode): boolean {
  const input = inputOf(row);
  const role = input.get("messages").first().get("role").string();
  return input.has("model", "max_tokens") && (role === "user" || role === "assistant");
}

export const traceRows: Format = {
  id: "trace-rows",
  name: "Langfuse or LangSmith rows",
  cannotProve: ["A tracer logs a call's arguments, not what was sent, so an edit by the SDK or by a gateway cannot be seen."],
  recognises: ({ node }) => node.any("traceId", "trace_id", "run_type").exists && holdsRequest(node),
  open: (reading) => ({
    read(found) {
      const output = found.node.any("output", "outputs").unquoted();
      const call = {
        format: traceRows.id,
        body: inputOf(found.node),
        startedAt: readTime(found.node.any("startTime", "start_time")),
        response: { body: output.get("type").string() === "message" ? output : ABSENT },
      };
      readHttpCall(found, call, reading);
    },
  }),
};
