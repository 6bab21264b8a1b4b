import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { areAdjacent, contentIn } from "@/lib/analysis/read/history";
import { asObject } from "@/lib/base/json";
import { BETAS } from "@/lib/model/betas";
import { defineCheck } from "../rule";
import { streakOf } from "../streak";
import { fromThreadStart } from "../thread-advice";

/** Fewer is chance, not a habit. */
const TURNS = 3;

/**
 * A tool loop without text is usual. People miss the text only where they watch a stream and there was some to show: the
 * logged model wrote it and the target would not, or it came as a second thinking block.
 */
function hidesProgress({ exchange: { params, reply, rules }, reply: answer, judgement }: AnalysedRequest): boolean {
  const types = contentIn(reply ? [reply] : []).map(({ type }) => type);
  const omitted = (asObject(params.thinking).display ?? "omitted") === "omitted";
  if (params.stream !== true || !omitted || !judgement.rules.progressInThinking || !types.includes("tool_use")) return false;
  const [first, second] = answer?.blocks.slice(-2) ?? [];
  return types.includes("text")
    ? !rules.progressInThinking
    : Boolean(first && second && areAdjacent(first.origin, second.origin));
}

export default defineCheck({
  title: "Progress text is empty",
  checkName: "Progress text",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const lengthAt = streakOf(hidesProgress);
    return (request) => lengthAt(request) === TURNS && { path: "thinking.display" };
  },
  say: ({ exchange }) =>
    `The progress text between tool calls ${exchange.rules.progressInThinking ? "arrives" : "would arrive"} as empty thinking blocks`,
  fix: ({ exchange, request }) =>
    fromThreadStart(request, {
      advice: "If people watch the agent work, ask for that text, and show it from the thinking blocks.",
      steps: [
        {
          do: "set",
          fields: {
            thinking: { type: "adaptive", block_binding: asObject(exchange.params.thinking).block_binding, display: "updates" },
          },
        },
      ],
      betaHeaders: [BETAS.displayUpdates],
    }),
});
