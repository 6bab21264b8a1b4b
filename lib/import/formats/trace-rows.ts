import { ABSENT, type JsonNode } from "@/lib/json/node";
import { readTime } from "../api/times";
import type { RawResponse } from "../call";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

const readInput = (row: JsonNode): JsonNode => row.any("input", "inputs").unquoted();

/**
 * Whether a tracer's input is a complete request in the API's own shape. Most tracers keep only the messages, or reshape them.
 */
export function isCompleteRequest(input: JsonNode): boolean {
  const role = input.get("messages").first().get("role").string();
  return input.has("model", "max_tokens") && (role === "user" || role === "assistant");
}

export const readLoggedReply = (output: JsonNode): RawResponse => ({
  body: output.get("type").string() === "message" ? output : ABSENT,
});

/** Rows exported from any tracer, where the team has logged the API request itself as the row's input. */
export const traceRows: Format = {
  id: "trace-rows",
  name: "Trace rows",
  cannotProve: ["A tracer logs a call's arguments, not what was sent, so an edit by the SDK or by a gateway cannot be seen."],
  recognises: ({ node }) => node.any("traceId", "trace_id", "run_type").exists && isCompleteRequest(readInput(node)),
  open: (reading) => ({
    read(found) {
      const call = {
        format: traceRows.id,
        body: readInput(found.node),
        startedAt: readTime(found.node.any("startTime", "start_time")),
        response: readLoggedReply(found.node.any("output", "outputs").unquoted()),
      };
      readHttpCall(found, call, reading);
    },
  }),
};
