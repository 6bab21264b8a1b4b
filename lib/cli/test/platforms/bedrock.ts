import { asObject, asString, isObject, type JsonObject } from "@/lib/base/json";
import { mayBeClaude } from "@/lib/model/api-route";
import { type ModelTable, toPlainModelId } from "@/lib/model/models";
import type { ApiResponse } from "@/lib/simulator/refusal";
import { parseBody } from "../http/request-body";
import { unwrapConverse } from "./converse";
import {
  type BedrockBody,
  type Endpoint,
  listBetas,
  nameModelInBody,
  OtherVendorError,
  type PlatformCall,
  type WireRequest,
  type WireResponse,
} from "./endpoint";
import { unwrapInvokeModel } from "./invoke-model";
import { LOGGED_ORIGINS } from "./messages";

/** What Bedrock's five operations share: the model's id or ARN in the URL, betas in the body, and AWS's errors. */

export interface BedrockRoute {
  model: string;
  /** `invoke`, `invoke-with-response-stream`, `converse`, `converse-stream` or `count-tokens`. */
  operation: string;
}

const EXCEPTIONS: Record<number, string> = {
  400: "ValidationException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  413: "ValidationException",
};
/** An ARN of one of these kinds ends in a random id, which does not show the model behind it. */
const OPAQUE_ARN = /^arn:.*:(?:application-inference-profile|provisioned-model|custom-model-deployment|prompt-router|prompt)\//;
/** The start of an id such as `us.anthropic.claude-fable-5-1`, which says where the call may be routed. */
const ID_PREFIX = /(?:[a-z-]+\.)?anthropic\./;

function wrapBedrockError({ status, body }: ApiResponse, requestId: string, prefix = ""): WireResponse {
  const headers = {
    "content-type": "application/json",
    "x-amzn-requestid": requestId,
    "x-amzn-errortype": EXCEPTIONS[status] ?? "InternalServerException",
  };
  return { status, headers, body: { message: prefix + asObject(body.error).message } };
}

/**
 * Bedrock's ids start with their vendor, as `amazon.nova-pro-v1:0` does. A name without a dot is a gateway's alias, which may stand for
 * Claude. Behind an opaque ARN only an InvokeModel body tells, because each vendor has its own fields.
 */
function isOtherVendor({ model, operation }: BedrockRoute, body: JsonObject, models: ModelTable): boolean {
  const id = toPlainModelId(models, model);
  if (!OPAQUE_ARN.test(id)) return /\.|^arn:/.test(id) && !mayBeClaude(id.replace(/^arn:/, ""));
  const fields = Object.keys(body);
  const isClaudeBody = ["anthropic_version", "max_tokens", "promptVariables"].some((field) => fields.includes(field));
  return operation.startsWith("invoke") && fields.length > 0 && !isClaudeBody;
}

/** If `claude-fable-5-1` answered for `us.anthropic.claude-sonnet-4-5`, the log names `us.anthropic.claude-fable-5-1`. */
function spellAsBedrockId(answering: string, asked: string): string {
  return answering === asked ? asked : (ID_PREFIX.exec(asked)?.[0] ?? "anthropic.") + answering;
}

/** CountTokens holds the body of one of the other operations. */
function unwrapTokenCount({ input }: JsonObject): BedrockBody {
  const { converse, invokeModel } = asObject(input);
  const encoded = asString(asObject(invokeModel).body) ?? "";
  const counted = isObject(converse) ? unwrapConverse(converse) : unwrapInvokeModel(parseBody(Buffer.from(encoded, "base64")));
  const { max_tokens, ...body } = counted.body;
  return { ...counted, body, wrapReply: ({ input_tokens }) => ({ body: { inputTokens: input_tokens } }) };
}

function unwrapBody(operation: string, body: JsonObject): BedrockBody {
  if (operation === "count-tokens") return unwrapTokenCount(body);
  return operation.startsWith("converse") ? unwrapConverse(body) : unwrapInvokeModel(body);
}

function unwrapCall(route: BedrockRoute, request: WireRequest, models: ModelTable): PlatformCall {
  const { model: asked, operation } = route;
  if (isOtherVendor(route, request.body, models)) throw new OtherVendorError();
  const { body: unwrapped, isConverse, refusal, wrapReply } = unwrapBody(operation, request.body);
  const { anthropic_beta, ...body } = unwrapped;
  const isStreamed = operation.endsWith("-stream");
  return {
    apiCall: {
      body: { ...body, model: asked },
      betas: listBetas(anthropic_beta),
      version: asString(body.anthropic_version) ?? undefined,
      platform: "bedrock",
      isConverse,
    },
    isTokenCount: operation === "count-tokens",
    refusal,
    toLogged(answering) {
      const model = spellAsBedrockId(answering ?? asked, asked);
      return {
        url: `${LOGGED_ORIGINS.bedrock}/model/${encodeURIComponent(model)}/${operation}`,
        body: nameModelInBody(request, model, isConverse ? "modelId" : "model"),
      };
    },
    wrapResponse(response, requestId) {
      if (response.status !== 200)
        return wrapBedrockError(response, requestId, isConverse ? "The model returned the following errors: " : "");
      const model = toPlainModelId(models, asString(response.body.model) ?? asked);
      const reply = wrapReply({ ...response.body, model }, isStreamed);
      const contentType = isStreamed ? "application/vnd.amazon.eventstream" : "application/json";
      return { ...reply, status: 200, headers: { ...reply.headers, "content-type": contentType, "x-amzn-requestid": requestId } };
    },
  };
}

export function createBedrockEndpoint(route: BedrockRoute): Endpoint {
  return { wrapError: wrapBedrockError, unwrap: (request, models) => unwrapCall(route, request, models) };
}
