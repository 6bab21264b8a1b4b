import { type FrameworkManifest, isFromJavaScriptSdk, NPM_INSTALL } from "../manifest";
import {
  FROM_JSONB,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  STORE_AS_TEXT,
  STORE_CONTEXT,
} from "./shared-wording";

const WHEN_STREAMING = "With `stream: true` the runner yields streams: take each reply from `await stream.finalMessage()`.";

export const TOOL_RUNNER: FrameworkManifest = {
  name: "Anthropic SDK tool runner",
  language: "javascript",
  programs: { packages: ["@anthropic-ai/sdk"], install: NPM_INSTALL, runs: { "tool-runner": ["node"] } },
  hasSent: (request) => isFromJavaScriptSdk(request) && (request.headers["x-stainless-helper"] ?? "").includes("BetaToolRunner"),
  topics: {
    "system-prompt": {
      feature: "a `system` that is rebuilt for each runner",
      advice: "Keep `system` constant. When something changes, say so in a system-role message, and store that message.",
      cautions: [ONLY_OWN_INSTRUCTIONS],
      needs: "systemMessages",
    },
    tools: {
      feature: "another `tools` list for a new runner, or in `setMessagesParams`",
      advice: "Pass every tool to every runner, from the first on, and use `removeTools` and `addTools`.",
      needs: "inlineTools",
    },
    pruning: { feature: "old results that are rewritten between runners, or in `setMessagesParams`", advice: LET_API_CLEAR },
    trimming: {
      feature: "a slice of `messages` between runners, or in `setMessagesParams`",
      advice: LET_API_COMPACT,
      needs: "thresholdCompaction",
    },
    summarising: {
      feature: "a summary of your own that replaces old `messages`",
      advice: "Call `compactBeforeNextTurn`, which has the API write the summary.",
      limitation: "A summary that you write yourself always invalidates the thinking in the turns after it.",
      cautions: [WHEN_STREAMING],
      needs: "onDemandCompaction",
    },
    reminders: {
      feature: "a reminder that is left out when the runner's messages are stored",
      advice: "Send the reminder as a message that the API shows for one turn, and store it.",
      cautions: [ONLY_OWN_INSTRUCTIONS, WHEN_STREAMING],
      needs: "turnScoped",
    },
    context: { feature: "retrieved text that is sent with a question and stored without it", advice: STORE_CONTEXT },
    reasoning: { feature: "a history that keeps only text and tool calls", advice: "Store `runner.params.messages` whole." },
    jsonb: { feature: FROM_JSONB, advice: STORE_AS_TEXT },
  },
};
