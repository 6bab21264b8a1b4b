import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject, type JsonObject } from "@/lib/base/json";
import { cleanUrl, maskPath } from "@/lib/credentials/request-head";
import type { CapturedCall } from "@/lib/import/captured-call";
import { SYNTHETIC_REQUEST_ID } from "@/lib/log/log";
import { isCallToModel } from "@/lib/model/api-route";
import type { ModelTable } from "@/lib/model/models";
import { findCrossSiteError } from "@/lib/server/guard";
import { formatSseEvent, toStreamEvents } from "@/lib/simulator/events";
import { type ApiResponse, SimulatedApiError } from "@/lib/simulator/refusal";
import { type Behaviour, ScriptedModel } from "@/lib/simulator/scripted-model";
import type { Account } from "@/lib/simulator/signatures";
import { CONTEXT_WINDOW, SimulatedApi } from "@/lib/simulator/simulated-api";
import { StandIn } from "@/lib/simulator/stand-in";
import { splitHeaderList, toHeaderMap } from "../record/http-headers";
import { type HttpServer, listen } from "../shared/http-server";

/** A call in the shape of the Messages API, whichever platform it was for. */
export interface MessagesCall {
  /** The request with the model that the agent asked for. */
  request: JsonObject;
  /** Null for an error and for a token count. */
  reply: JsonObject | null;
}

export interface SimulatorSettings extends Behaviour {
  models: ModelTable;
  target: string | null;
  account: Account;
  /** Whether a `Host` header, such as `gateway.example:443`, names a model provider whose calls are redirected to this server. */
  isProviderHost(hostHeader: string): boolean;
  /** Called for each call that the simulated API answered, with a reply or with an error, before the response is written. */
  onCall(call: CapturedCall, messages: MessagesCall): void;
  /** Called for a call to a model that never reached the simulated API, such as one with an unknown path or an unreadable body. */
  onUnservedCall(): void;
}

interface HttpAnswer extends ApiResponse {
  isStreamed: boolean;
}

/** The real API's limit. */
const MAX_BODY_BYTES = 32 * 1024 * 1024;
/** A gateway can put any path before the route. */
const ROUTE = /(\/messages(?:\/count_tokens)?)\/?$/;
const MAX_UNSERVED_REQUESTS = 5;

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  // The connection stays open after an early return, so that the 413 can be sent.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > MAX_BODY_BYTES) throw new SimulatedApiError("The request is larger than 32 MB.", { status: 413 });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parseBody(bytes: Buffer): JsonObject {
  try {
    const body: unknown = JSON.parse(String(bytes));
    if (isObject(body) && Array.isArray(body.messages)) return body;
  } catch {
    // Invalid JSON gets the same error as a wrong shape.
  }
  throw new SimulatedApiError("The request body must be a JSON object with a list of messages.");
}

/** Adds the members that the real API always sends and `SimulatedApi` leaves out. */
function completeBody({ status, body }: ApiResponse, isTokenCount: boolean, requestId: string): JsonObject {
  if (status !== 200) return { ...body, request_id: requestId };
  return isTokenCount ? body : { ...body, stop_sequence: null };
}

/** Serves the simulated API over HTTP. */
export class SimulatorServer {
  readonly model: ScriptedModel;
  readonly standIn: StandIn;
  /** The first few requests that could not be served, as in `POST /v1/chat/completions: The simulator serves only…`. */
  readonly unservedRequests = new Set<string>();
  private readonly api: SimulatedApi;

  constructor(private readonly settings: SimulatorSettings) {
    this.api = new SimulatedApi(settings.models, settings.account, CONTEXT_WINDOW);
    this.model = new ScriptedModel(settings.models, settings);
    this.standIn = new StandIn(settings.models, settings.target);
  }

  /** Listens on loopback, on a free port if `port` is 0. */
  async listen(port: number): Promise<Pick<HttpServer, "origin" | "port" | "drain">> {
    const http = await listen("127.0.0.1", port);
    http.open((request, response) => this.handle(request, response));
    return http;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = cleanUrl(request.url ?? "");
    const requestId = SYNTHETIC_REQUEST_ID + randomUUID();
    const { status, body, isStreamed } = await this.answer(request, path, requestId).catch((error: Error) =>
      this.answerUnserved(request, path, error),
    );
    const contentType = isStreamed ? "text/event-stream; charset=utf-8" : "application/json";
    response.writeHead(status, { "content-type": contentType, "request-id": requestId });
    if (isStreamed) for (const event of toStreamEvents(body)) response.write(formatSseEvent(event));
    response.end(isStreamed ? undefined : JSON.stringify(body));
  }

  private async answer(request: IncomingMessage, path: string, requestId: string): Promise<HttpAnswer> {
    if (findCrossSiteError(request, this.settings.isProviderHost(request.headers.host ?? "")))
      throw new SimulatedApiError("The simulator only serves programs on this machine, not websites.", { status: 403 });
    const route = request.method === "POST" && ROUTE.exec(path)?.[1];
    if (!route)
      throw new SimulatedApiError("The simulator serves only POST /v1/messages and /v1/messages/count_tokens.", { status: 404 });

    const bytes = await readBody(request);
    const sentBody = parseBody(bytes);
    const [version] = splitHeaderList(request.headers["anthropic-version"]);
    const betas = splitHeaderList(request.headers["anthropic-beta"]);
    const call = { body: this.standIn.applyTo(sentBody), betas, version, at: Date.now() };
    const isTokenCount = route.endsWith("count_tokens");
    const apiResponse = isTokenCount ? this.api.countTokens(call) : this.api.respond(call, this.model.write);
    const { status } = apiResponse;
    const body = completeBody(apiResponse, isTokenCount, requestId);
    const logged: CapturedCall = {
      url: `http://127.0.0.1/v1${route}`,
      headers: toHeaderMap(request.headers),
      // If another model stood in, the log names that model.
      body: call.body === sentBody ? bytes : Buffer.from(JSON.stringify(call.body)),
      startedAt: call.at,
      response: { status, id: requestId, body: Buffer.from(JSON.stringify(body)) },
    };
    this.settings.onCall(logged, { request: sentBody, reply: status === 200 && !isTokenCount ? body : null });
    return { status, body, isStreamed: status === 200 && !isTokenCount && sentBody.stream === true };
  }

  private answerUnserved({ method, headers: { host = "" } }: IncomingMessage, path: string, error: Error): HttpAnswer {
    const address = (this.settings.isProviderHost(host) ? host : "") + maskPath(path);
    if (isCallToModel(method, path)) this.settings.onUnservedCall();
    if (this.unservedRequests.size < MAX_UNSERVED_REQUESTS)
      this.unservedRequests.add(`${method} ${address.slice(0, 200)}: ${error.message}`);
    const apiError = error instanceof SimulatedApiError ? error : new SimulatedApiError(error.message, { status: 500 });
    return { ...apiError.response, isStreamed: false };
  }
}
