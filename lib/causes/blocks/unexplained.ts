import type { Details } from "@/lib/analysis/blame/findings";
import { defineCause } from "../rule";

export default defineCause<Details["unexplained"]>({
  title: "The API reported a mismatch that the log does not show",
  severity: "break",
  say: ({ detail }) => (detail.originLogged ? null : "The API reported a mismatch in a block whose origin is not in the log"),
  fix: ({ detail }) => ({
    advice: detail.originLogged
      ? "Look downstream of this log: a gateway that rewrites requests, a media URL whose bytes changed, or an MCP server whose tool list changed. Record the traffic as it leaves for the API."
      : "Log the conversation from its first request: the edit lies between the request that produced this block and this one.",
  }),
});
