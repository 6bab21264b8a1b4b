import { type FrameworkManifest, matchUserAgent } from "../manifest";
import {
  DATE_IN_PROMPT,
  DECLARE_ALL_TOOLS,
  KEEP_PERMISSION_CHECK,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  OWN_SUMMARY_INVALIDATES,
  REFUSE_IN_CODE,
  RESTART_FROM_SUMMARY,
  SAY_WHAT_CHANGED,
  STORE_CONTEXT,
} from "./shared-wording";

/** Bedrock has two APIs with different shapes and features, so boto3 has a manifest for each. */

/** As in "Boto3/1.43.65 md/Botocore#1.43.65 … lang/python#3.12.12". The asynchronous clients say "aiobotocore/3.9.1". */
const isFromBotocore = matchUserAgent(/\bboto3\/|botocore\//i);

const CHANGING_SYSTEM = `a \`system\` that is ${DATE_IN_PROMPT}`;
const CHANGING_TOOLS = "a list of tools that is filtered or rebuilt for each call";
const REWRITTEN_RESULTS = "old tool results that are rewritten or removed in `messages`";
const SLICE = "a slice such as `messages[-20:]`";
const OWN_SUMMARY = "a summary of your own that replaces old `messages`, and keeps the newer ones";
const UNSTORED_REMINDER = "a reminder that is added to one request and not stored";
const CONTEXT = { feature: "retrieved text that is sent with a question and stored without it", advice: STORE_CONTEXT };
const NO_COMPACTION = "Converse has no compaction.";

export const BOTO3_CONVERSE: FrameworkManifest = {
  name: "boto3 with Converse",
  language: "python",
  programs: { packages: ["boto3"], runs: { "boto3-converse": ["python"] } },
  hasSent: (request) => isFromBotocore(request) && request.isConverse,
  betaAdvice: "With boto3, the header's name goes in the list `anthropic_beta` of `additionalModelRequestFields`.",
  topics: {
    "system-prompt": {
      feature: CHANGING_SYSTEM,
      limitation: "Converse takes no system-role messages.",
      advice: "Keep `system` constant. When something changes, say so in the user's message, and store that message.",
    },
    tools: { feature: CHANGING_TOOLS, limitation: "Converse takes no tool changes in messages.", advice: REFUSE_IN_CODE },
    pruning: { feature: REWRITTEN_RESULTS, advice: LET_API_CLEAR },
    trimming: { feature: SLICE, limitation: NO_COMPACTION, advice: RESTART_FROM_SUMMARY },
    summarising: { feature: OWN_SUMMARY, limitation: NO_COMPACTION, advice: RESTART_FROM_SUMMARY },
    reminders: {
      feature: UNSTORED_REMINDER,
      limitation: "Converse cannot show a message for one turn only.",
      advice: "Put the reminder into the user's message before it is stored.",
    },
    context: CONTEXT,
    reasoning: {
      feature: "a history that leaves out the `reasoningContent` blocks of a reply",
      advice: 'Store `response["output"]["message"]` whole.',
      cautions: ["`redactedContent` is bytes, so encode it if you store the messages as JSON."],
    },
  },
};

export const BOTO3_INVOKE: FrameworkManifest = {
  name: "boto3 with InvokeModel",
  language: "python",
  programs: { packages: ["boto3"], runs: { "boto3-invoke": ["python"] } },
  hasSent: (request) => isFromBotocore(request) && !request.isConverse,
  betaAdvice: "With boto3, the header's name goes in the list `anthropic_beta` of the body.",
  topics: {
    "system-prompt": {
      feature: CHANGING_SYSTEM,
      advice: SAY_WHAT_CHANGED,
      cautions: [ONLY_OWN_INSTRUCTIONS],
      needs: "systemMessages",
    },
    tools: { feature: CHANGING_TOOLS, advice: DECLARE_ALL_TOOLS, cautions: [KEEP_PERMISSION_CHECK], needs: "toolChanges" },
    pruning: { feature: REWRITTEN_RESULTS, advice: LET_API_CLEAR },
    trimming: { feature: SLICE, advice: LET_API_COMPACT, needs: "thresholdCompaction" },
    summarising: {
      feature: OWN_SUMMARY,
      limitation: OWN_SUMMARY_INVALIDATES,
      advice: LET_API_COMPACT,
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: UNSTORED_REMINDER,
      advice: "Send the reminder as a message that the API shows for one turn, and store it.",
      cautions: [ONLY_OWN_INSTRUCTIONS],
      needs: "turnScoped",
    },
    context: CONTEXT,
    reasoning: {
      feature: "a history that keeps only the `text` and `tool_use` blocks of a reply",
      advice: 'Store `reply["content"]` whole and in order, and send that back.',
    },
  },
};
