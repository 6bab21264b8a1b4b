import type { JsonObject } from "@/lib/base/json";
import { cleanUrl } from "@/lib/credentials/headers-and-urls";

/** What a URL says of a call. */
export type Route =
  | { kind: "messages" | "count_tokens"; model: string | null }
  | { kind: "batch" | "batch_results" | "openai" | "unknown"; model: null };

const BEDROCK = /\/model\/(.+)\/(invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)$/;
const VERTEX = /\/publishers\/anthropic\/models\/([^/:]+):(?:raw|streamRaw)Predict$/;

export function routeOf(url: string | null): Route {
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

/**
 * Whether a call went through Bedrock's Converse API. An invocation log does not name the path, but InvokeModel takes no body
 * without `anthropic_version`.
 */
export function wasConverse({
  logged: { url, format },
  params,
}: {
  logged: { url: string | null; format: string };
  params: JsonObject;
}): boolean {
  return /\/converse(?:-stream)?\/?$/.test(url ?? "") || (format === "bedrock-log" && params.anthropic_version === undefined);
}

/** An ARN can name a profile and hide the model, so it may be Claude. */
export function mayBeClaude(model: string): boolean {
  return /claude|anthropic|opus|sonnet|haiku|fable|mythos|^arn:/i.test(model);
}

/** Whether a request that was not logged leaves a gap. A gateway may have any path before `/messages`. */
export function isCallToModel(method: string | undefined, url: string): boolean {
  return method === "POST" && (routeOf(url).kind !== "unknown" || /\/messages\/?$/.test(cleanUrl(url)));
}
