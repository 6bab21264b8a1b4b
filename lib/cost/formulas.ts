import type { CostFigures, Formula } from "@/lib/model/cost-figures";
import { TABLE_DATE } from "@/lib/model/model-table";
import { EFFORTS } from "@/lib/model/vocabulary";
import { whole } from "@/lib/model/words";
import { type Estimate, increase } from "./extra-output";
import { MIN_TURNS } from "./own-comparison";

export interface ConversationEstimates {
  turns: number;
  paid: Estimate;
  ifEnforced: Estimate;
}

const percent = (fraction: number): string => `${(fraction * 100).toFixed(1)}%`;

const SOURCE =
  "The rates are Anthropic's figures for one coding benchmark, with wide error margins. Later editions of its page no longer carry them.";
const OUR_OWN =
  "The line between “once” and “every turn” is Prefixscope's own. xhigh has no published figure: it is the mean of high and max.";
const MAX_LISTED = 12;

function estimateInputs(conversations: ConversationEstimates[], kind: "paid" | "ifEnforced"): Formula["inputs"] {
  const inputs = conversations.flatMap(({ turns, [kind]: { lossTurns, often, tokens } }, index) =>
    lossTurns === 0
      ? []
      : {
          label: `Conversation ${index + 1}`,
          value: `N = ${turns}, k = ${lossTurns}, often = ${often.toFixed(2)}: ${whole(tokens)} tokens`,
        },
  );
  return inputs.length > 0 ? inputs.slice(0, MAX_LISTED) : [{ label: "k", value: "0, so the estimate is 0" }];
}

export function formulasOf(
  figures: Omit<CostFigures, "formulas">,
  conversations: ConversationEstimates[],
): CostFigures["formulas"] {
  const rates = EFFORTS.map((effort) => ({
    label: effort,
    value: `${percent(increase(effort, 0))} once, ${percent(increase(effort, 1))} every turn`,
  }));
  const usedRates = rates.filter(({ label }) => figures.byEffort.some((row) => row.effort === label));
  const rate =
    "p = once + often × (every turn − once), often = (k − 1) / (N − 2), for N turns of which k lost a block for the first time.";
  return {
    billed: {
      expression:
        "input × input price + cache reads × read price + 5-minute writes × 1.25 × input price + 1-hour writes × 2 × input price + output × output price + $0.01 a web search",
      inputs: [
        { label: "Prices", value: `List prices of ${TABLE_DATE}` },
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
      inputs: [
        { label: "Output", value: `${whole(figures.outputTokens)} tokens` },
        ...estimateInputs(conversations, "paid"),
        ...usedRates,
      ],
      caveats: [SOURCE, OUR_OWN],
    },
    ifEnforced: {
      expression: `Sum over turns of output × p, at most the output from the first mismatch on, for blocks that were let through or not checked. ${rate}`,
      inputs: [...estimateInputs(conversations, "ifEnforced"), ...usedRates],
      caveats: [
        "Nothing of this was paid yet. It is a lower bound: under enforcement one failing block can fail the next.",
        SOURCE,
      ],
    },
    whatIf: {
      expression: "clean baseline × p at that effort level, where the clean baseline is the output less the estimate",
      inputs: [{ label: "Clean baseline", value: `${whole(figures.baselineOutputTokens)} tokens` }, ...rates],
      caveats: ["The baseline itself would change with the effort level. It is held fixed here.", SOURCE, OUR_OWN],
    },
    rewrites: {
      expression:
        "rewritten = what the parent left cached − what this turn read, between 0 and what this turn wrote; waste = rewritten × (write price − read price)",
      inputs: [{ label: "Rewritten", value: `${whole(figures.rewrittenTokens)} tokens` }],
      caveats: [
        "The tokens are measured from usage. The waste is part of the billed cost, not added to it.",
        "Which reason gets them is Prefixscope's own modelling. An edit bears what follows the last cached turn before it, unless that had expired.",
      ],
    },
    comparison: {
      expression: "mean of turns with a fresh loss − mean of turns without, with Welch's 95% interval",
      inputs: [{ label: "Turns needed on each side", value: `${MIN_TURNS}` }],
      caveats: ["It is a comparison, not an experiment: the turns differ in more than their loss."],
    },
  };
}
