import { unescape as decodePercent } from "node:querystring";
import type { JsonObject } from "@/lib/base/json";
import type { ModelTable } from "@/lib/model/models";
import { createBedrockEndpoint } from "./bedrock";
import type { Endpoint } from "./endpoint";
import { createMessagesEndpoint } from "./messages";
import { describeModel, listModels } from "./model-list";
import { createVertexEndpoint } from "./vertex";

/**
 * Routes are matched by how a path ends, because a gateway or a platform can put anything before them, as in
 * `/team/anthropic/v1/messages`. The AI SDK expects `/v1` in its base URL while other clients append it, so `/v1` is optional.
 */

const MESSAGES = /\/messages(\/count_tokens)?\/?$/;
/** The model can be an ARN, whose slashes not every client escapes. */
const BEDROCK = /^.*\/model\/(.+)\/(invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)\/?$/;
const VERTEX =
  /(\/projects\/[^/]+\/locations\/[^/]+)?\/publishers\/anthropic\/models\/([^/]+)(?::|%3A)((?:raw|streamRaw)Predict)$/i;
const MODELS = /(?:^|\/v1)\/models(?:\/([^/]+))?\/?$/;

/** Finds the endpoint for a POST to this path. */
export function findEndpoint(path: string): Endpoint | null {
  const [, bedrockModel, operation = ""] = BEDROCK.exec(path) ?? [];
  if (bedrockModel) return createBedrockEndpoint({ model: decodePercent(bedrockModel), operation });
  const [, location = "", vertexModel, method = ""] = VERTEX.exec(path) ?? [];
  if (vertexModel) return createVertexEndpoint({ location, model: decodePercent(vertexModel), method });
  const messages = MESSAGES.exec(path);
  return messages && createMessagesEndpoint(messages[1] !== undefined);
}

/** Answers a GET of this path, if it belongs to the Models API. */
export function answerModelsRequest(path: string, query: URLSearchParams, models: ModelTable): JsonObject | null {
  const match = MODELS.exec(path);
  if (!match) return null;
  return match[1] === undefined ? listModels(models, query) : describeModel(models, decodePercent(match[1]));
}
