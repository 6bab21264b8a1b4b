import type { Details } from "@/lib/analysis/blame/findings";
import { toPathAsSent } from "@/lib/analysis/read/api-report";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { asObject, asString } from "@/lib/base/json";
import { toExcerpt } from "@/lib/base/words";
import { wasChatShaped } from "@/lib/log/format-traits";
import { toBlocks } from "@/lib/model/blocks";
import { defineCause } from "../rule";

/** Edits that no log of requests can show. */
const UNLOGGED_CHANGES = "a media URL whose bytes changed, or an MCP server whose tool list changed";

const ADVICE: Record<Details["unexplained"]["lacks"], string> = {
  origin: "Log the conversation from its first request: the edit lies between the request that produced this block and this one.",
  part: "The edit may lie in what this log leaves out. Log the requests as they are sent, with `prefixscope record`, the `fetch` wrapper or Python's `capture()`, and import that log together with this one.",
  nothing: `Look downstream of this log: a gateway that rewrites requests, ${UNLOGGED_CHANGES}. Log the gateway's other side too, with \`prefixscope record\` as its upstream, and import both logs together: the session then shows what the gateway changed.`,
};

const IN_CHAT_SHAPE =
  "The edit may lie in the gateway's translation of the chat shape, which can move a later system message into the system prompt, or reorder a reply's blocks. Send later instructions as user messages. To see the edit, log the gateway's upstream side with `prefixscope record`, and import both logs together.";

const TITLE = "The API reported a mismatch that the log does not show";

/** If the API's error names a path, returns a sentence with the type of the block there. Otherwise returns an empty string. */
function describeNamedBlock(hint: string, { history }: Exchange): string {
  const named = /messages\.\d+\.content\.\d+/.exec(hint)?.[0];
  const [, messageIndex, , contentIndex] = (named && toPathAsSent(named, history))?.split(".").map(Number) ?? [];
  const message = listMessages(history)[messageIndex ?? -1];
  const type = asString(asObject(toBlocks(message?.read().content)[contentIndex ?? -1]).type);
  return type ? ` That is a \`${toExcerpt(type, 40)}\` block` : "";
}

export default defineCause<Details["unexplained"]>({
  title: TITLE,
  severity: "break",
  arisesIn: "api",
  cacheLoss: "from_start",
  blocksLostBy: "api",
  retestNeeds: ["enforcement"],
  recipes: {},
  say({ detail, exchange }) {
    const label = detail.lacks === "origin" ? "The API reported a mismatch in a block whose origin is not in the log" : TITLE;
    // The log shows no edit, so the last sentence of the API's error is the only clue.
    const hint = exchange.error?.hint;
    return hint ? `${label} (in its words: "${toExcerpt(hint, 200)}"${describeNamedBlock(hint, exchange)})` : label;
  },
  fix({ detail, exchange }) {
    if (detail.lacks !== "origin" && wasChatShaped(exchange)) return { advice: IN_CHAT_SHAPE };
    return {
      advice:
        detail.lacks === "nothing" && exchange.sentByClient
          ? `Neither side of the gateway shows an edit. Look further downstream: another gateway, ${UNLOGGED_CHANGES}.`
          : ADVICE[detail.lacks],
    };
  },
});
