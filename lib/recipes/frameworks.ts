import type { JsonObject } from "@/lib/base/json";
import type { LoggedRequest } from "@/lib/log/log";
import type { FrameworkManifest, Need } from "./manifest";
import { AI_SDK } from "./manifests/ai-sdk";
import { LANGCHAIN } from "./manifests/langchain";
import { TOOL_RUNNER } from "./manifests/tool-runner";

export type { Need };

/** Every framework that has recipes. The key is its id in `--framework` and in reports, and its folder in `test/recipes`. */
export const MANIFESTS = {
  "ai-sdk": AI_SDK,
  langchain: LANGCHAIN,
  "tool-runner": TOOL_RUNNER,
} satisfies Record<string, FrameworkManifest>;

export type Framework = keyof typeof MANIFESTS;

export const FRAMEWORK_IDS = Object.keys(MANIFESTS) as Framework[];

/** Each framework's display name. */
export const FRAMEWORK_NAMES = Object.fromEntries(FRAMEWORK_IDS.map((id) => [id, MANIFESTS[id].name])) as Record<
  Framework,
  string
>;

/** The first registered framework that recognises the request as its own. */
export function detectFramework(
  { format, headers }: Pick<LoggedRequest, "format" | "headers">,
  body: JsonObject,
): Framework | undefined {
  return FRAMEWORK_IDS.find((id) => MANIFESTS[id].hasSent({ format, headers: headers ?? {}, body }));
}
