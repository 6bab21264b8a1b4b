import { asString } from "@/lib/base/json";
import { splitHeaderList } from "../../record/http-headers";
import { type Endpoint, listBetas, nameModelInBody, requireMessages } from "./endpoint";
import { LOGGED_ORIGINS, wrapMessagesResponse } from "./messages";

/**
 * Vertex's `rawPredict` and `streamRawPredict`. They take a Messages body with the model in the URL and the version in the body.
 * Token counting has `count-tokens` in place of a model in the URL, and names its model in the body.
 */

export interface VertexRoute {
  /** Such as `/projects/acme/locations/global`, or empty behind a gateway that leaves it out. */
  location: string;
  model: string;
  method: string;
}

export function createVertexEndpoint({ location, model: modelInPath, method }: VertexRoute): Endpoint {
  const isTokenCount = modelInPath === "count-tokens";
  const formatUrl = (model: string): string =>
    `${LOGGED_ORIGINS.vertex}/v1${location}/publishers/anthropic/models/${encodeURIComponent(model)}:${method}`;
  return {
    wrapError: wrapMessagesResponse,
    unwrap(request) {
      requireMessages(request.body);
      const { anthropic_version, anthropic_beta, ...body } = request.body;
      return {
        apiCall: {
          body: isTokenCount ? body : { ...body, model: modelInPath },
          betas: [...splitHeaderList(request.headers["anthropic-beta"]), ...listBetas(anthropic_beta)],
          version: asString(anthropic_version) ?? undefined,
          platform: "vertex",
        },
        isTokenCount,
        refusal: isTokenCount || anthropic_version ? undefined : "anthropic_version: Field required",
        toLogged: (model) => ({
          url: formatUrl(isTokenCount ? modelInPath : (model ?? modelInPath)),
          body: nameModelInBody(request, model),
        }),
        wrapResponse: (response, requestId) => wrapMessagesResponse(response, requestId, !isTokenCount && body.stream === true),
      };
    },
  };
}
