/** The frameworks that have recipes, by the id that `--framework` and reports use. */
export const FRAMEWORKS = {
  "ai-sdk": "Vercel AI SDK",
  langchain: "LangChain",
  "tool-runner": "Anthropic SDK tool runner",
} as const;

export type Framework = keyof typeof FRAMEWORKS;

export const FRAMEWORK_IDS = Object.keys(FRAMEWORKS) as Framework[];
