import { cleanUrl } from "@/lib/credentials/request-head";

/** The API endpoint that a URL points to. Bedrock and Vertex also put the model in the URL. */
export type Route =
  | { kind: "messages" | "count_tokens"; model: string | null }
  | { kind: "batch" | "batch_results" | "openai" | "unknown"; model: null };

const BEDROCK = /\/model\/(.+)\/(invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)$/;
const VERTEX = /\/publishers\/anthropic\/models\/([^/:]+):(?:raw|streamRaw)Predict$/;

export function parseRoute(url: string | null): Route {
  const path = cleanUrl(url ?? "")
    .slice(-2048)
    .replace(/%(3A|2F|40)/gi, decodeURIComponent)
    .replace(/\/$/, "");
  const [, model, action] = BEDROCK.exec(path) ?? VERTEX.exec(path) ?? [];
  if (model === "count-tokens") return { kind: "count_tokens", model: null };
  if (model) return { kind: action === "count-tokens" ? "count_tokens" : "messages", model };
  if (path.endsWith("/v1/messages")) return { kind: "messages", model: null };
  if (path.endsWith("/messages/count_tokens")) return { kind: "count_tokens", model: null };
  if (path.endsWith("/messages/batches")) return { kind: "batch", model: null };
  if (/\/messages\/batches\/[^/]+\/results$/.test(path)) return { kind: "batch_results", model: null };
  return { kind: /\/(?:chat\/completions|v1\/responses)$/.test(path) ? "openai" : "unknown", model: null };
}

/** Whether a model name can refer to Claude. A Bedrock ARN can name an inference profile and hide the model, so any ARN can. */
export function mayBeClaude(model: string): boolean {
  return /claude|anthropic|opus|sonnet|haiku|fable|mythos|^arn:/i.test(model);
}

/**
 * Whether an HTTP request calls a model, so that failing to log it leaves a gap. A gateway can put any path before `/messages`.
 */
export function isCallToModel(method: string | undefined, url: string): boolean {
  return method === "POST" && (parseRoute(url).kind !== "unknown" || /\/messages\/?$/.test(cleanUrl(url)));
}
