import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { areAdjacent, listContent } from "@/lib/analysis/read/history/nodes";
import { asObject } from "@/lib/base/json";
import { wasChatShaped } from "@/lib/log/format-traits";
import { BETAS } from "@/lib/model/betas";
import { canRecommend } from "../features";
import { warnIfMidThread } from "../fixes/shared";
import { defineCheck } from "../rule";
import { createStreakCounter } from "../run-check";

/** How many consecutive turns make it a habit. */
const MIN_TURNS = 3;

/**
 * Some models put the progress text between tool calls into thinking blocks, which are empty unless `thinking.display` asks for
 * it. That matters only if someone watches the stream and there was text to show: either the logged model wrote text that the
 * target would not, or the reply ends with two adjacent thinking blocks, the second being the progress text.
 */
function hidesProgress({ exchange, reply, judgement }: AnalysedRequest): boolean {
  // The gateway decides the `thinking` that the API gets, and the chat shape does not show which blocks were adjacent.
  if (wasChatShaped(exchange)) return false;
  const { params } = exchange;
  const types = listContent(exchange.reply ? [exchange.reply] : []).map(({ type }) => type);
  const omitted = (asObject(params.thinking).display ?? "omitted") === "omitted";
  if (params.stream !== true || !omitted || !judgement.rules.progressInThinking || !types.includes("tool_use")) return false;
  if (types.includes("text")) return !exchange.rules.progressInThinking;
  const [first, second] = reply?.blocks.slice(-2) ?? [];
  return Boolean(first && second && areAdjacent(first.asProduced, second.asProduced));
}

export default defineCheck({
  title: "The progress text between tool calls is empty",
  checkName: "Progress text",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const countStreak = createStreakCounter(hidesProgress);
    return (request) => countStreak(request) === MIN_TURNS && { path: "thinking.display" };
  },
  say: ({ exchange }) =>
    `The progress text between tool calls ${exchange.rules.progressInThinking ? "arrives" : "would arrive"} as empty thinking blocks`,
  fix({ exchange, request }) {
    // "summarized" needs no beta header. It shows summaries of the reasoning along with the progress text.
    const display = canRecommend("displayUpdates", request) ? "updates" : "summarized";
    const thinking = { type: "adaptive", block_binding: asObject(exchange.params.thinking).block_binding, display };
    return warnIfMidThread(request, {
      advice: "If people watch the agent work, ask for that text, and show it from the thinking blocks.",
      steps: [{ do: "set", fields: { thinking } }],
      betaHeaders: display === "updates" ? [BETAS.displayUpdates] : [],
    });
  },
});
