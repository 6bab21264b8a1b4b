import type { Details } from "@/lib/analysis/blame/findings";
import { defineCause } from "../rule";

const BYTES = "a media URL whose bytes changed, or an MCP server whose tool list changed";

const ADVICE: Record<Details["unexplained"]["lacks"], string> = {
  origin: "Log the conversation from its first request: the edit lies between the request that produced this block and this one.",
  part: "The edit may lie in what this log leaves out. Log the requests as they are sent, with `prefixscope record` or the `fetch` wrapper, and import that log together with this one.",
  nothing: `Look downstream of this log: a gateway that rewrites requests, ${BYTES}. Log the gateway's other side too, with \`prefixscope record\` as its upstream, and import both logs together: the session then shows what the gateway changed.`,
};

export default defineCause<Details["unexplained"]>({
  title: "The API reported a mismatch that the log does not show",
  severity: "break",
  say: ({ detail }) =>
    detail.lacks === "origin" ? "The API reported a mismatch in a block whose origin is not in the log" : null,
  fix: ({ detail, exchange }) => ({
    advice:
      detail.lacks === "nothing" && exchange.sentByClient
        ? `Neither side of the gateway shows an edit. Look further downstream: another gateway, ${BYTES}.`
        : ADVICE[detail.lacks],
  }),
});
