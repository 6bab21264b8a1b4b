import { formatInteger } from "@/lib/base/words";
import { TABLE_DATE } from "@/lib/model/model-table";
import type { CacheAccount } from "./cache/account";
import type { CostFigures } from "./figures";
import type { MeteredRequest } from "./metered-request";
import { MIN_TURNS } from "./own-comparison";
import {
  type ConversationEstimates,
  showBilled,
  showComparisons,
  showEstimates,
  showExtraUsd,
  showMissedReads,
  showPolicies,
  showRates,
  showRewrites,
  showWhatIf,
} from "./workings";

interface Inputs {
  conversations: MeteredRequest[][];
  estimates: ConversationEstimates[];
  cache: CacheAccount;
}

const SOURCE =
  "The rates are Anthropic's figures for one coding benchmark, with wide error margins. Later versions of Anthropic's page no longer include them.";
const INTERPOLATION =
  "Rates between “once” and “every turn” are Prefixscope's own linear interpolation. xhigh has no published figure: it is the mean of high and max.";
const ROUNDED = "Outside tables, an estimate is shown to three digits.";

/** The explanation behind each cost figure. The words are here, and the arithmetic is in `workings.ts`. */
export function buildFormulas(
  figures: Omit<CostFigures, "formulas">,
  { conversations, estimates, cache }: Inputs,
): CostFigures["formulas"] {
  const requests = conversations.flat();
  const rate =
    "The rate p = once + often × (every turn − once), where “once” and “every turn” are the published rates. often = (k − 1) / (N − 2), for N turns of which k lost a block for the first time.";
  return {
    billed: {
      expression:
        "input × input price + cache reads × read price + 5-minute writes × 1.25 × input price + 1-hour writes × 2 × input price + output × output price + $0.01 a web search",
      inputs: [
        { label: "Prices", value: `For a million tokens, as listed in ${TABLE_DATE}, with the factors below` },
        ...showBilled(requests),
        { label: "Requests with no price", value: formatInteger(figures.unpricedRequests) },
        { label: "Turns with no usage", value: formatInteger(figures.turnsWithoutUsage) },
      ],
      caveats: [
        "Batch halves the price of tokens and fast mode doubles it. US-only inference and the regional endpoints of Bedrock and Google Cloud add 10%.",
        "A refusal before any output is free, except in the categories bio, frontier_llm and reasoning_extraction.",
        "Cloud platforms set their own prices. The fees of other server tools, such as code execution, are left out.",
      ],
    },
    extraOutput: {
      expression: `Sum over turns of output × p / (1 + p), at most the output from the first loss on. ${rate}`,
      inputs: [...showEstimates(estimates, "paid"), ...showExtraUsd(conversations, estimates)],
      caveats: [SOURCE, INTERPOLATION, ROUNDED],
    },
    ifEnforced: {
      expression: `Sum over turns of output × p, at most the output from the first mismatch on, for mismatched blocks that the API let through or did not verify. ${rate}`,
      inputs: showEstimates(estimates, "ifEnforced"),
      caveats: [
        "None of this has been paid yet. It is a lower bound: once the API enforces signatures, dropping one block can make the next one fail.",
        SOURCE,
        ROUNDED,
      ],
    },
    whatIf: {
      expression:
        "“Lost once” and “Lost on every turn”: clean baseline × that rate, where the clean baseline is the output minus the estimated extra output. “The losses in this log”: for each conversation with a loss, its baseline × (once + often × (every turn − once)). Only that last figure has a cap: it is at most the output that followed the conversation's first loss.",
      inputs: [
        {
          label: "Clean baseline",
          value: `${formatInteger(figures.outputTokens)} − ${formatInteger(figures.extraOutputTokens)} = ${formatInteger(figures.baselineOutputTokens)}`,
        },
        ...showRates(),
        ...showWhatIf(estimates),
      ],
      caveats: [
        "The baseline and the cap would themselves change with the effort level. They are held fixed here.",
        SOURCE,
        INTERPOLATION,
      ],
    },
    rewrites: {
      expression:
        "rewritten = the longest part of the prompt that had been cached − what this turn read, between 0 and what this turn wrote; waste = rewritten × (write price − read price)",
      inputs: showRewrites(conversations, cache),
      caveats: [
        "The tokens are measured from usage. The waste is part of the billed cost, not added to it.",
        "Their split among reasons is Prefixscope's own modelling. An edit is charged with all that the turn would have read without it.",
      ],
    },
    missed: {
      expression:
        "missed = the part of the prompt that had been sent within the cache's lifetime − what was read or rewritten; saving = missed × (price paid − read price) − the premium for writing it once",
      inputs: showMissedReads(cache),
      caveats: [
        "This is an estimate. Where usage does not give a prefix's size, it gets its share of the prompt's characters.",
        "The saving is part of the billed cost, not added to it.",
      ],
    },
    policies: {
      expression:
        "input × input price + reads × read price + writes × (1.25 or 2) × input price, with each read as the cache would have served it under that lifetime; a ping reads the entry once for every 4 minutes of a pause",
      inputs: showPolicies(cache),
      caveats: [
        "All but “as logged” are estimates, for the same prompts, markers and times. They need a time on every request.",
        "Pings count only in pauses that a later request ends. They stop after an hour, or once they have cost as much as a new write if that is later.",
      ],
    },
    comparison: {
      expression:
        "mean of turns that lost a block for the first time − mean of the other turns. The margin of Welch's 95% interval is Student's t × √(sum over both of standard deviation² / turns).",
      inputs: [
        { label: "Turns needed on each side", value: `${MIN_TURNS}` },
        ...showComparisons(figures.comparison, requests[0]?.models),
      ],
      caveats: ["It is a comparison, not an experiment: the turns differ in more than their loss."],
    },
  };
}
