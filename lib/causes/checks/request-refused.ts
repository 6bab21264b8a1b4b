import { isThinkingOn, switchesThinkingInLoop } from "@/lib/analysis/blame/refusals";
import { toPathAsSent } from "@/lib/analysis/read/api-report";
import { toExcerpt } from "@/lib/base/words";
import { wasChatShaped } from "@/lib/log/format-traits";
import { defineCheck } from "../rule";

/**
 * A 400 of a known kind that no edit or earlier check explains. `detect` goes by the error's kind, so `refusal` matches any
 * text.
 */
export default defineCheck({
  title: "The API refused how thinking or the history was sent",
  checkName: "400 errors about thinking or history",
  severity: "break",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: ["thinking"],
  refusal: /(?:)/,
  kinds: [
    {
      id: "thinking_switched",
      is: ({ exchange, request }) =>
        exchange.error?.kind === "thinking_expected" && switchesThinkingInLoop(exchange, request.link),
      label: "The `thinking` parameter was switched inside a tool loop",
      say: ({ exchange }) =>
        `The \`thinking\` parameter was switched ${isThinkingOn(exchange) ? "on" : "off"} inside a tool loop`,
      fix({ request: { link } }) {
        const { thinking } = link?.parent.params ?? {};
        return {
          advice:
            "Send the same `thinking` on every request of a tool loop, as the API takes the whole loop for one assistant turn. Switch it only with the user's next message.",
          steps: [thinking ? { do: "set", fields: { thinking } } : { do: "remove", path: "thinking" }],
        };
      },
    },
  ],
  detect({ exchange, hypothetical }, { refused }) {
    const { error } = exchange;
    // That the logged model refused a setting says nothing about a target model.
    const isRelevant = error?.kind !== "other" && !(hypothetical && error?.kind === "thinking_setting");
    if (!refused || !isRelevant) return false;
    const path = error?.path ?? null;
    // The API counts the messages of the gateway's translation, which a chat-shape client has never seen.
    return { path: path !== null && wasChatShaped(exchange) ? toPathAsSent(path, exchange.history) : path };
  },
  say: ({ exchange: { error } }) => error && `The log shows no edit behind this error: "${toExcerpt(error.message, 200)}"`,
  fix: ({ exchange: { error } }) => ({ advice: `${error?.meaning} ${error?.remedy}` }),
});
