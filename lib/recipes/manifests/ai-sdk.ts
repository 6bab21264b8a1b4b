import { type FrameworkManifest, NPM_INSTALL } from "../manifest";
import {
  DECLARE_ALL_TOOLS,
  KEEP_PERMISSION_CHECK,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  STORE_CONTEXT,
} from "./shared-wording";

const ONLY_SERVER_HISTORY =
  "Set `allowSystemInMessages` only where the server holds the history, or a browser could send system messages.";

export const AI_SDK: FrameworkManifest = {
  name: "Vercel AI SDK",
  language: "javascript",
  programs: {
    packages: ["ai", "ai-7"],
    install: NPM_INSTALL,
    runs: { "ai-sdk": ["node"], "ai-sdk 7": ["node", "--import", "./on-ai-sdk-7.js"] },
  },
  hasSent: ({ format, headers }) => format.startsWith("ai-sdk") || /\bai-sdk[/-]/.test(headers["user-agent"] ?? ""),
  hidesConverse: true,
  topics: {
    "system-prompt": {
      feature: "a `system` or `instructions` option that is built for each call, or returned by `prepareStep`",
      advice:
        "Keep that option set and constant. When something changes, say so in a system-role message, and store that message.",
      cautions: [ONLY_OWN_INSTRUCTIONS, ONLY_SERVER_HISTORY],
      needs: "systemMessages",
    },
    tools: {
      feature: "`activeTools`, as an option or from `prepareStep`",
      advice: `Leave \`activeTools\` out. ${DECLARE_ALL_TOOLS}`,
      cautions: [KEEP_PERMISSION_CHECK, ONLY_SERVER_HISTORY],
      needs: "toolChanges",
    },
    pruning: { feature: "`pruneMessages` with `toolCalls`", advice: `Leave \`pruneMessages\` out. ${LET_API_CLEAR}` },
    trimming: {
      feature: "a slice of `messages`, often in `prepareStep`, or from storing `response.messages` on version 7",
      advice: LET_API_COMPACT,
      needs: "thresholdCompaction",
    },
    summarising: {
      feature: "a summary of your own that replaces old `messages`",
      advice: LET_API_COMPACT,
      limitation: "A summary that you write yourself always invalidates the thinking in the turns after it.",
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: "a message that `prepareStep` adds, which the result's messages do not hold",
      advice: "Run the steps yourself, and store each reminder as a message that the API shows for one turn.",
      limitation: "`prepareStep` has no way to store what it adds.",
      cautions: [ONLY_OWN_INSTRUCTIONS, ONLY_SERVER_HISTORY],
      needs: "turnScoped",
    },
    context: {
      feature: "retrieved text that `prepareStep` or a model middleware adds to the newest message",
      advice: STORE_CONTEXT,
      limitation: "Neither `prepareStep` nor a middleware can store what it adds.",
    },
    reasoning: {
      feature: "`pruneMessages` with `reasoning`, or storing only the text of replies",
      advice: "Store the result's messages whole, and do not prune reasoning.",
    },
    jsonb: {
      feature: "messages in a `jsonb` column: the SDK turns each tool's object into text again for every request",
      advice: "A `jsonb` column reorders keys. Store the messages in a `text` column.",
    },
  },
};
