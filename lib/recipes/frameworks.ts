import type { JsonObject } from "@/lib/base/json";
import { wasConverse } from "@/lib/log/format-traits";
import type { LoggedRequest } from "@/lib/log/log";
import { type FrameworkClues, type FrameworkManifest, matchUserAgent, type Need, type RecipeLanguage } from "./manifest";
import { AI_SDK } from "./manifests/ai-sdk";
import { ANTHROPIC_PYTHON } from "./manifests/anthropic-python";
import { BOTO3_CONVERSE, BOTO3_INVOKE } from "./manifests/boto3";
import { LANGCHAIN } from "./manifests/langchain";
import { LANGCHAIN_PYTHON } from "./manifests/langchain-python";
import { LITELLM } from "./manifests/litellm";
import { PYDANTIC_AI } from "./manifests/pydantic-ai";
import { STRANDS } from "./manifests/strands";
import { TOOL_RUNNER } from "./manifests/tool-runner";

export type { Need, RecipeLanguage };

/**
 * Every framework that has recipes. The key is its id in `--framework` and in reports, and its folder in `test/recipes`.
 * A framework goes before the SDK that it is built on, because its user agent can name both.
 */
export const MANIFESTS = {
  "ai-sdk": AI_SDK,
  langchain: LANGCHAIN,
  "tool-runner": TOOL_RUNNER,
  "langchain-python": LANGCHAIN_PYTHON,
  "pydantic-ai": PYDANTIC_AI,
  strands: STRANDS,
  litellm: LITELLM,
  "anthropic-python": ANTHROPIC_PYTHON,
  "boto3-converse": BOTO3_CONVERSE,
  "boto3-invoke": BOTO3_INVOKE,
} satisfies Record<string, FrameworkManifest>;

export type Framework = keyof typeof MANIFESTS;

export const FRAMEWORK_IDS = Object.keys(MANIFESTS) as Framework[];

/** Each framework's display name. */
export const FRAMEWORK_NAMES = Object.fromEntries(FRAMEWORK_IDS.map((id) => [id, MANIFESTS[id].name])) as Record<
  Framework,
  string
>;

/** What a log shows about the program that sent a request. */
export interface Sender {
  framework?: Framework;
  language?: RecipeLanguage;
}

export function collectClues(logged: Pick<LoggedRequest, "format" | "headers" | "url">, body: JsonObject): FrameworkClues {
  return { format: logged.format, headers: logged.headers ?? {}, body, isConverse: wasConverse({ logged, params: body }) };
}

/** Python's HTTP clients say so in their user agents: "python-httpx/0.28.1", "Python/3.12 aiohttp/3.13.0". */
const isFromPython = matchUserAgent(/python/i);

/** The first registered framework that recognises the request as its own, or else the language alone. */
export function detectSender(clues: FrameworkClues): Sender {
  const candidates = listFrameworks(isFromPython(clues) ? "python" : undefined);
  const framework = candidates.find((id) => MANIFESTS[id].hasSent(clues));
  if (!framework) return isFromPython(clues) ? { language: "python" } : {};
  // A log's format alone does not prove the language: LiteLLM also logs the calls of its proxy's clients.
  return clues.headers["user-agent"] ? { framework, language: MANIFESTS[framework].language } : { framework };
}

/** The frameworks of one language, or all if the language is not known. */
export function listFrameworks(language: RecipeLanguage | undefined): Framework[] {
  return FRAMEWORK_IDS.filter((id) => !language || MANIFESTS[id].language === language);
}

const PYTHON_COUNTERPARTS: Partial<Record<Framework, Framework>> = {
  langchain: "langchain-python",
  "tool-runner": "anthropic-python",
};

/** The framework whose recipes to show. A Python log never gets JavaScript, so there "langchain" means LangChain for Python. */
export function chooseFramework(wanted: Framework | undefined, sender: Sender): Framework | undefined {
  if (!wanted) return sender.framework;
  if (sender.language !== "python" || MANIFESTS[wanted].language === "python") return wanted;
  return PYTHON_COUNTERPARTS[wanted] ?? sender.framework;
}
