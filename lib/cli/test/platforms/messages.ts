import type { IncomingHttpHeaders } from "node:http";
import { asString } from "@/lib/base/json";
import type { Platform } from "@/lib/model/api-terms";
import { detectPlatform } from "@/lib/model/models";
import { formatSseEvent, toStreamEvents } from "@/lib/simulator/events";
import type { ApiResponse } from "@/lib/simulator/refusal";
import { splitHeaderList } from "../../record/http-headers";
import { type Endpoint, nameModelInBody, requireMessages, type WireResponse } from "./endpoint";

/** The Messages API under any prefix. The Claude API, Foundry, gateways and Bedrock's own Messages endpoint all serve it. */

/** A call is logged under an address from which `detectPlatform` reads its platform, whichever model stood in. */
export const LOGGED_ORIGINS: Record<Platform, string> = {
  anthropic: "https://api.anthropic.com",
  bedrock: "https://bedrock-runtime.amazonaws.com",
  vertex: "https://aiplatform.googleapis.com",
  foundry: "https://services.ai.azure.com",
  other: "http://127.0.0.1",
  unknown: "http://127.0.0.1",
};

/** A client that was given the simulator's address shows its platform only by its name, its model's id, or Azure's key header. */
function findPlatform(headers: IncomingHttpHeaders, model: string | null): Platform {
  const platform = detectPlatform(`http://${headers.host}`, model);
  if (platform !== "other") return platform;
  const client = headers["user-agent"] ?? "";
  if (client.includes("AnthropicBedrock")) return "bedrock";
  return client.includes("AnthropicFoundry") || "api-key" in headers ? "foundry" : platform;
}

export function wrapMessagesResponse({ status, body }: ApiResponse, requestId: string, isStreamed = false): WireResponse {
  const headers = { "content-type": "application/json", "request-id": requestId };
  if (status !== 200) return { status, headers, body: { ...body, request_id: requestId } };
  if (!isStreamed) return { status, headers, body };
  const stream = toStreamEvents(body).map(formatSseEvent);
  return { status, headers: { ...headers, "content-type": "text/event-stream; charset=utf-8" }, body, stream };
}

export function createMessagesEndpoint(isTokenCount: boolean): Endpoint {
  return {
    wrapError: wrapMessagesResponse,
    unwrap(request) {
      const { headers, body } = request;
      requireMessages(body);
      const platform = findPlatform(headers, asString(body.model));
      const [version] = splitHeaderList(headers["anthropic-version"]);
      const url = `${LOGGED_ORIGINS[platform]}/v1/messages${isTokenCount ? "/count_tokens" : ""}`;
      return {
        apiCall: { body, betas: splitHeaderList(headers["anthropic-beta"]), version, platform },
        isTokenCount,
        toLogged: (model) => ({ url, body: nameModelInBody(request, model) }),
        wrapResponse: (response, requestId) => wrapMessagesResponse(response, requestId, !isTokenCount && body.stream === true),
      };
    },
  };
}
