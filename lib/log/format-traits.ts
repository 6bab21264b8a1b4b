import type { JsonObject } from "@/lib/base/json";

/**
 * What the analysis needs to know about each log format. The readers live in `lib/import`, which the analysis cannot import,
 * and a stored request carries only its format's id, so these facts are kept here.
 *
 * A format's definition must use a `FormatId`, so a new format does not compile until it has a row with every field.
 */

export interface FormatTraits {
  /**
   * - "wire": the log has the HTTP body as it was sent, as a proxy or a HAR file does.
   * - "before_sending": the log has the call's arguments, which an SDK or a gateway can still change.
   */
  loggedAt: "wire" | "before_sending";
  /** Every record is a call to Bedrock, and does not say whether it used InvokeModel or Converse. */
  hidesBedrockPath: boolean;
}

/** The ids are stored with each request and written into exports, so never rename one. */
const FORMAT_TRAITS = {
  "ai-sdk-devtools": { loggedAt: "before_sending", hidesBedrockPath: false },
  "ai-sdk-spans": { loggedAt: "before_sending", hidesBedrockPath: false },
  "anthropic-spans": { loggedAt: "before_sending", hidesBedrockPath: false },
  "bedrock-log": { loggedAt: "wire", hidesBedrockPath: true },
  braintrust: { loggedAt: "wire", hidesBedrockPath: false },
  cassette: { loggedAt: "wire", hidesBedrockPath: false },
  "cassette-lists": { loggedAt: "wire", hidesBedrockPath: false },
  "chat-shape": { loggedAt: "before_sending", hidesBedrockPath: false },
  "claude-code": { loggedAt: "before_sending", hidesBedrockPath: false },
  "claude-tap": { loggedAt: "wire", hidesBedrockPath: false },
  "claude-trace": { loggedAt: "wire", hidesBedrockPath: false },
  "claude-transcript": { loggedAt: "before_sending", hidesBedrockPath: false },
  "gen-ai-spans": { loggedAt: "before_sending", hidesBedrockPath: false },
  har: { loggedAt: "wire", hidesBedrockPath: false },
  jsonl: { loggedAt: "wire", hidesBedrockPath: false },
  langfuse: { loggedAt: "before_sending", hidesBedrockPath: false },
  langsmith: { loggedAt: "before_sending", hidesBedrockPath: false },
  litellm: { loggedAt: "before_sending", hidesBedrockPath: false },
  "litellm-spans": { loggedAt: "before_sending", hidesBedrockPath: false },
  logfire: { loggedAt: "before_sending", hidesBedrockPath: false },
  "message-batches": { loggedAt: "wire", hidesBedrockPath: false },
  openinference: { loggedAt: "before_sending", hidesBedrockPath: false },
  openllmetry: { loggedAt: "before_sending", hidesBedrockPath: false },
  "pydantic-ai": { loggedAt: "before_sending", hidesBedrockPath: false },
  strands: { loggedAt: "before_sending", hidesBedrockPath: false },
  synthetic: { loggedAt: "wire", hidesBedrockPath: false },
  "trace-rows": { loggedAt: "before_sending", hidesBedrockPath: false },
} satisfies Record<string, FormatTraits>;

export type FormatId = keyof typeof FORMAT_TRAITS;

export const CHAT_SHAPE_FORMAT: FormatId = "chat-shape";

/** Whether the client sent the request in OpenAI's chat shape. What is stored is then the import's translation of it. */
export function wasChatShaped({ logged }: { logged: { format: string; caveats?: readonly string[] } }): boolean {
  // LiteLLM's spans keep their own format in both shapes, and remove thinking only from the chat shape.
  if (logged.format === "litellm-spans") return logged.caveats?.includes("thinking_removed") ?? false;
  return logged.format === CHAT_SHAPE_FORMAT;
}

const TRAITS_BY_ID = new Map<string, FormatTraits>(Object.entries(FORMAT_TRAITS));

/** An export from a newer release can name a format that this release lacks. Such a request counts as plain JSON Lines. */
export function getFormatTraits(formatId: string): FormatTraits {
  return TRAITS_BY_ID.get(formatId) ?? FORMAT_TRAITS.jsonl;
}

/**
 * Whether a request went through Bedrock's Converse API. Where the log has no path, the body tells: InvokeModel requires
 * `anthropic_version`, and Converse has no such field.
 */
export function wasConverse({ logged, params }: { logged: { url: string | null; format: string }; params: JsonObject }): boolean {
  if (/\/converse(?:-stream)?\/?$/.test(logged.url ?? "")) return true;
  return getFormatTraits(logged.format).hidesBedrockPath && params.anthropic_version === undefined;
}
