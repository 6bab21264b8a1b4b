import type { JsonObject } from "@/lib/base/json";
import type { LoggedRequest } from "@/lib/log/log";

/** The frameworks that have recipes, by the id that `--framework` and reports use. */
export const FRAMEWORKS = {
  "ai-sdk": "Vercel AI SDK",
  langchain: "LangChain",
  "tool-runner": "Anthropic SDK tool runner",
} as const;

export type Framework = keyof typeof FRAMEWORKS;

export const FRAMEWORK_IDS = Object.keys(FRAMEWORKS) as Framework[];

/** What a recipe can use that not every model or platform takes. */
export type Need = "systemMessages" | "inlineTools" | "onDemandCompaction" | "thresholdCompaction";

/** LangChain names itself in no header. It writes `stream` before `max_tokens`, and ends with `messages` and then `system`. */
function hasLangChainsOrder(body: JsonObject): boolean {
  return /^model,(?:stop_sequences,)?stream,max_tokens,(?:\w+,)*messages(?:,system)?$/.test(Object.keys(body).join());
}

/** The recipes are JavaScript, so the Python clients of the same makers are none of these. */
export function frameworkOf(
  { format, headers }: Pick<LoggedRequest, "format" | "headers">,
  body: JsonObject,
): Framework | undefined {
  const agent = headers?.["user-agent"] ?? "";
  if (format.startsWith("ai-sdk") || /\bai-sdk[/-]/.test(agent)) return "ai-sdk";
  if (!/\/JS\b/.test(agent)) return undefined;
  if (headers?.["x-stainless-helper"]?.includes("BetaToolRunner")) return "tool-runner";
  return hasLangChainsOrder(body) ? "langchain" : undefined;
}
