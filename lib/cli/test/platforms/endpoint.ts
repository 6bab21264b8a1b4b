import type { IncomingHttpHeaders } from "node:http";
import { asArray, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { ModelTable } from "@/lib/model/models";
import { type ApiResponse, SimulatedApiError } from "@/lib/simulator/refusal";
import type { ApiCall } from "@/lib/simulator/simulated-api";

/**
 * The simulated API knows one shape, that of the Messages API. Each platform wraps it in its own way: Bedrock and Vertex move the
 * model into the URL, Bedrock streams binary frames, and Converse renames every field. An `Endpoint` unwraps a request, wraps the
 * answer, and says how the call is logged.
 *
 * For example, `POST /model/us.anthropic.claude-sonnet-4-5/converse` with `{"messages":[{"role":"user","content":[{"text":"Hi"}]}]}`
 * reaches the simulated API as a Messages body for that model. The log gets the Converse body, under a URL on Bedrock's host that
 * names the model which answered.
 *
 * Invariant: the analysis reads from the log the same platform, model and betas that the simulated API was given. Otherwise it would
 * print a fix that the simulator then refuses.
 */

export interface WireRequest {
  /** With `host`, in HTTP/2 too. */
  headers: IncomingHttpHeaders;
  /** Decompressed. */
  bytes: Buffer;
  /** Empty if the bytes are not a JSON object. */
  body: JsonObject;
}

export interface WireResponse extends ApiResponse {
  headers: Record<string, string>;
  /** The pieces of a streamed reply, which are sent in place of `body`. The log has `body` either way. */
  stream?: (string | Buffer)[];
}

/** A request that an endpoint has unwrapped. */
export interface PlatformCall {
  /** The request in the shape of the Messages API, with the model that the agent asked for. */
  apiCall: Omit<ApiCall, "at">;
  isTokenCount: boolean;
  /** The error with which the platform refuses the request before the model sees it. */
  refusal?: string;
  /** The request as the log gets it. `model` is the model that answered. */
  toLogged(model: string | null): { url: string; body: Buffer };
  /** Wraps the simulated API's reply, token count or error. */
  wrapResponse(response: ApiResponse, requestId: string): WireResponse;
}

/** A body of one of Bedrock's two APIs, InvokeModel and Converse, once it is unwrapped. */
export interface BedrockBody extends Pick<PlatformCall, "refusal"> {
  /** A Messages body without `model`. It can hold `anthropic_version` and `anthropic_beta`. */
  body: JsonObject;
  isConverse: boolean;
  wrapReply(reply: JsonObject, isStreamed: boolean): Pick<WireResponse, "body"> & Partial<WireResponse>;
}

export interface Endpoint {
  /** Throws a `SimulatedApiError` if the request cannot be served. */
  unwrap(request: WireRequest, models: ModelTable): PlatformCall;
  /** Wraps an error that does not come from the model. */
  wrapError(error: ApiResponse, requestId: string): WireResponse;
}

/** Thrown for a call to a model that is certainly not Claude. Turning it away does not fail a run. */
export class OtherVendorError extends SimulatedApiError {
  constructor() {
    super("The simulator plays only Claude, and this model is another vendor's.", { status: 404 });
  }
}

export function requireMessages(body: JsonObject): void {
  if (!Array.isArray(body.messages))
    throw new SimulatedApiError("The request body must be a JSON object with a list of messages.");
}

/** Reads a body's `anthropic_beta`. */
export function listBetas(value: Json | undefined): string[] {
  return asArray(value).flatMap((name) => asString(name)?.trim() || []);
}

/** Returns the bytes as they were sent, unless the body names a model other than the one that answered. */
export function nameModelInBody({ bytes, body }: WireRequest, model: string | null, member = "model"): Buffer {
  if (model === null || typeof body[member] !== "string" || body[member] === model) return bytes;
  return Buffer.from(JSON.stringify({ ...body, [member]: model }));
}
