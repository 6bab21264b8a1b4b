import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { asString, type JsonObject } from "@/lib/base/json";
import { classifyRoute } from "@/lib/capture/model-calls";
import { cleanUrl, maskPath } from "@/lib/credentials/request-head";
import type { CapturedCall } from "@/lib/import/captured-call";
import { SYNTHETIC_REQUEST_ID } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { findCrossSiteError } from "@/lib/server/guard";
import { type ApiResponse, SimulatedApiError } from "@/lib/simulator/refusal";
import { type Behaviour, ScriptedModel } from "@/lib/simulator/scripted-model";
import type { Account } from "@/lib/simulator/signatures";
import { type ApiCall, CONTEXT_WINDOW, SimulatedApi } from "@/lib/simulator/simulated-api";
import { StandIn } from "@/lib/simulator/stand-in";
import { toHeaderMap } from "../record/http-headers";
import { type LoopbackRequest, type LoopbackResponse, type LoopbackServer, listenOnLoopback } from "../shared/loopback-server";
import { parseBody, readBodyBytes } from "./http/request-body";
import { mayBeCallToClaude, UnservedList } from "./http/unserved-requests";
import { type Endpoint, OtherVendorError, type WireRequest, type WireResponse } from "./platforms/endpoint";
import { wrapMessagesResponse } from "./platforms/messages";
import { answerModelsRequest, findEndpoint } from "./platforms/routes";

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
  /** Called for a call to Claude that never reached the simulated API, such as one with an unknown path or an unreadable body. */
  onUnservedCall(): void;
}

/** A request's line and headers, the same in both versions of HTTP. */
interface RequestHead {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders & { host: string };
}

const UNKNOWN_ROUTE =
  "The simulator serves only Messages, token counting, the Models API, Bedrock's InvokeModel and Converse, and Vertex's rawPredict.";

const OPENAI_ROUTE =
  "The simulator serves only Claude's own APIs, not OpenAI's shapes. Point the gateway's upstream at the simulator, or check real calls with `prefixscope record`.";

const isOpenAiRoute = (path: string): boolean => ["chat", "responses"].includes(classifyRoute(path, false));

function readHead({ method = "", url = "", headers }: LoopbackRequest): RequestHead {
  return {
    method,
    // A client that takes this server for a proxy sends a whole URL.
    path: cleanUrl(url).replace(/^https?:\/\/[^/]*/i, ""),
    query: new URLSearchParams(/\?.*/s.exec(url)?.[0]),
    headers: { ...headers, host: asString(headers[":authority"]) ?? headers.host ?? "" },
  };
}

/** Serves the simulated API over HTTP, in the wire format of each platform (`platforms/endpoint.ts`). */
export class SimulatorServer {
  readonly model: ScriptedModel;
  readonly standIn: StandIn;
  private readonly api: SimulatedApi;
  private readonly unserved = new UnservedList();

  constructor(private readonly settings: SimulatorSettings) {
    this.api = new SimulatedApi(settings.models, settings.account, CONTEXT_WINDOW);
    this.model = new ScriptedModel(settings.models, settings);
    this.standIn = new StandIn(settings.models, settings.target);
  }

  /** The first few requests that could not be served, as in `POST /v1/chat/completions: The simulator serves only…`. */
  get unservedRequests(): string[] {
    return this.unserved.lines;
  }

  /** Listens on loopback, on a free port if `port` is 0. */
  listen(port: number): Promise<LoopbackServer> {
    return listenOnLoopback(port, (request, response) => this.handle(request, response));
  }

  private async handle(request: LoopbackRequest, response: LoopbackResponse): Promise<void> {
    const { status, headers, body, stream } = await this.answer(request, SYNTHETIC_REQUEST_ID + randomUUID());
    response.writeHead(status, headers);
    for (const piece of stream ?? [JSON.stringify(body)]) response.write(piece);
    response.end();
  }

  private async answer(request: LoopbackRequest, requestId: string): Promise<WireResponse> {
    const head = readHead(request);
    const { method, path, query, headers } = head;
    const endpoint = method === "POST" ? findEndpoint(path) : null;
    let body: JsonObject = {};
    try {
      if (findCrossSiteError(head, this.settings.isProviderHost(headers.host)))
        throw new SimulatedApiError("The simulator only serves programs on this machine, not websites.", { status: 403 });
      const bytes = await readBodyBytes(request);
      body = parseBody(bytes);
      if (endpoint) return this.answerCall(endpoint, { headers, bytes, body }, requestId);
      const models = method === "GET" && answerModelsRequest(path, query, this.settings.models);
      if (!models) throw new SimulatedApiError(isOpenAiRoute(path) ? OPENAI_ROUTE : UNKNOWN_ROUTE, { status: 404 });
      return wrapMessagesResponse({ status: 200, body: models }, requestId);
    } catch (thrown) {
      const error =
        thrown instanceof SimulatedApiError ? thrown : new SimulatedApiError((thrown as Error).message, { status: 500 });
      const isCallToClaude = endpoint ? !(error instanceof OtherVendorError) : mayBeCallToClaude({ method, path, body });
      this.noteUnserved(head, error, isCallToClaude);
      return (endpoint?.wrapError ?? wrapMessagesResponse)(error.response, requestId);
    }
  }

  private answerCall(endpoint: Endpoint, request: WireRequest, requestId: string): WireResponse {
    const { apiCall, isTokenCount, refusal, toLogged, wrapResponse } = endpoint.unwrap(request, this.settings.models);
    const requestedModel = asString(apiCall.body.model);
    const call = { ...apiCall, body: this.standIn.applyTo(apiCall.body), requestedModel, at: Date.now() };
    const answered = refusal ? new SimulatedApiError(refusal).response : this.callApi(call, isTokenCount);
    const response = (refusal ? endpoint.wrapError : wrapResponse)(answered, requestId);
    const logged: CapturedCall = {
      // If another model stood in, the log names that model.
      ...toLogged(asString(call.body.model)),
      // With the endpoint stated, the import keeps the call even if the URL names the model by an alias.
      endpoint: isTokenCount ? "count_tokens" : "messages",
      headers: toHeaderMap(request.headers),
      betas: call.betas,
      startedAt: call.at,
      response: { status: response.status, id: requestId, body: Buffer.from(JSON.stringify(response.body)) },
    };
    const reply = answered.status === 200 && !isTokenCount ? answered.body : null;
    this.settings.onCall(logged, { request: apiCall.body, reply });
    return response;
  }

  private callApi(call: ApiCall, isTokenCount: boolean): ApiResponse {
    if (isTokenCount) return this.api.countTokens(call);
    const { status, body } = this.api.respond(call, this.model.write);
    // The real API always sends this member, which `SimulatedApi` leaves out.
    return { status, body: status === 200 ? { stop_sequence: null, ...body } : body };
  }

  private noteUnserved({ method, path, headers: { host } }: RequestHead, { message }: Error, isCallToClaude: boolean): void {
    if (isCallToClaude) this.settings.onUnservedCall();
    const address = (this.settings.isProviderHost(host) ? host : "") + maskPath(path);
    this.unserved.add(`${method} ${address.slice(0, 200)}: ${message}`, isCallToClaude);
  }
}
