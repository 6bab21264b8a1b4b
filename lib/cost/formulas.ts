import { whole } from "@/lib/base/words";
import { TABLE_DATE } from "@/lib/model/model-table";
import type { Rewrite } from "./cache-rewrites";
import type { CostFigures } from "./figures";
import type { MeteredRequest } from "./metered-request";
import { MIN_TURNS } from "./own-comparison";
import {
  billedLines,
  type ConversationEstimates,
  comparisonLines,
  estimateLines,
  extraUsdLines,
  rateLines,
  rewriteLines,
  whatIfLines,
} from "./workings";

interface Inputs {
  conversations: MeteredRequest[][];
  estimates: ConversationEstimates[];
  rewrites: Rewrite<unknown>[];
}

const SOURCE =
  "The rates are Anthropic's figures for one coding benchmark, with wide error margins. Later editions of its page no longer carry them.";
const OUR_OWN =
  "The line between “once” and “every turn” is Prefixscope's own. xhigh has no published figure: it is the mean of high and max.";
const ROUNDED = "Outside tables, an estimate is shown to three digits.";

export function formulasOf(
  figures: Omit<CostFigures, "formulas">,
  { conversations, estimates, rewrites }: Inputs,
): CostFigures["formulas"] {
  const requests = conversations.flat();
  const rate =
    "p = once + often × (every turn − once), often = (k − 1) / (N − 2), for N turns of which k lost a block for the first time.";
  return {
    billed: {
      expression:
        "input × input price + cache reads × read price + 5-minute writes × 1.25 × input price + 1-hour writes × 2 × input price + output × output price + $0.01 a web search",
      inputs: [
        { label: "Prices", value: `For a million tokens, as listed in ${TABLE_DATE}, with the factors below` },
        ...billedLines(requests),
        { label: "Requests with no price", value: whole(figures.unpricedRequests) },
        { label: "Turns with no usage", value: whole(figures.turnsWithoutUsage) },
      ],
      caveats: [
        "Batch halves the price of tokens and fast mode doubles it. US-only inference and the regional endpoints of Bedrock and Google Cloud add 10%.",
        "A refusal before any output is free, except in the categories bio, frontier_llm and reasoning_extraction.",
        "Cloud platforms set their own prices. The fees of other server tools, such as code execution, are left out.",
      ],
    },
    extraOutput: {
      expression: `Sum over turns of output × p / (1 + p), at most the output from the first loss on. ${rate}`,
      inputs: [...estimateLines(estimates, "paid"), ...extraUsdLines(conversations, estimates)],
      caveats: [SOURCE, OUR_OWN, ROUNDED],
    },
    ifEnforced: {
      expression: `Sum over turns of output × p, at most the output from the first mismatch on, for blocks that were let through or not checked. ${rate}`,
      inputs: estimateLines(estimates, "ifEnforced"),
      caveats: [
        "Nothing of this was paid yet. It is a lower bound: under enforcement one failing block can fail the next.",
        SOURCE,
        ROUNDED,
      ],
    },
    whatIf: {
      expression:
        "Once and on every turn: clean baseline × that rate, where the clean baseline is the output less the estimate. As in this log: for each conversation with a loss, its baseline × (once + often × (every turn − once)), at most its cap.",
      inputs: [
        {
          label: "Clean baseline",
          value: `${whole(figures.outputTokens)} − ${whole(figures.extraOutputTokens)} = ${whole(figures.baselineOutputTokens)}`,
        },
        ...rateLines(),
        ...whatIfLines(estimates),
      ],
      caveats: [
        "The baseline and the cap would themselves change with the effort level. They are held fixed here.",
        SOURCE,
        OUR_OWN,
      ],
    },
    rewrites: {
      expression:
        "rewritten = what the parent left cached − what this turn read, between 0 and what this turn wrote; waste = rewritten × (write price − read price)",
      inputs: rewriteLines(conversations, rewrites),
      caveats: [
        "The tokens are measured from usage. The waste is part of the billed cost, not added to it.",
        "Which reason gets them is Prefixscope's own modelling. An edit bears what follows the last cached turn before it, unless that had expired.",
      ],
    },
    comparison: {
      expression:
        "mean of turns with a fresh loss − mean of turns without. The margin of Welch's 95% interval is Student's t × √(sum over both of standard deviation² / turns).",
      inputs: [
        { label: "Turns needed on each side", value: `${MIN_TURNS}` },
        ...comparisonLines(figures.comparison, requests[0]?.models),
      ],
      caveats: ["It is a comparison, not an experiment: the turns differ in more than their loss."],
    },
  };
}
