import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject, type JsonObject } from "@/lib/base/json";
import { cleanUrl, maskPath } from "@/lib/credentials/headers-and-urls";
import type { CapturedCall } from "@/lib/import/captured-call";
import { SYNTHETIC_REQUEST_ID } from "@/lib/log/log";
import { isCallToModel } from "@/lib/model/api-route";
import type { ModelTable } from "@/lib/model/models";
import { foreignRefusal } from "@/lib/server/guard";
import { eventsOf, sseEvent } from "@/lib/simulator/events";
import { type ApiResponse, SimulatedApiError } from "@/lib/simulator/refusal";
import { type Behaviour, ScriptedModel } from "@/lib/simulator/scripted-model";
import type { Account } from "@/lib/simulator/signatures";
import { CONTEXT_WINDOW, SimulatedApi } from "@/lib/simulator/simulated-api";
import { StandIn } from "@/lib/simulator/stand-in";
import { headerMap, listOf } from "../record/http-headers";

export interface SimulatorSettings extends Behaviour {
  models: ModelTable;
  target: string | null;
  account: Account;
  onCall(call: CapturedCall): void;
  /** A call to a model got an error before it could be judged, so it is no part of the log. */
  onTurnedAway(): void;
}

/** The API's own limit. */
const MAX_BODY_BYTES = 32 * 1024 * 1024;
/** The AI SDK takes the base URL to end in `/v1`, and the other clients add that. */
const ROUTE = /^(?:\/v1){0,2}(\/messages(?:\/count_tokens)?)\/?$/;
const MAX_NOTED = 5;

async function bytesOf(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > MAX_BODY_BYTES) throw new SimulatedApiError("The request is larger than 32 MB.", { status: 413 });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parsed(bytes: Buffer): JsonObject {
  try {
    const body: unknown = JSON.parse(String(bytes));
    if (isObject(body) && Array.isArray(body.messages)) return body;
  } catch {}
  throw new SimulatedApiError("The request body must be a JSON object with a list of messages.");
}

/** The simulated API over HTTP. */
export class SimulatorServer {
  readonly model: ScriptedModel;
  readonly standIn: StandIn;
  /** The first few calls that are no part of the log, each with its reason. */
  readonly unserved = new Set<string>();
  private readonly api: SimulatedApi;

  constructor(private readonly settings: SimulatorSettings) {
    this.api = new SimulatedApi(settings.models, settings.account, CONTEXT_WINDOW);
    this.model = new ScriptedModel(settings.models, settings);
    this.standIn = new StandIn(settings.models, settings.target);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = cleanUrl(request.url ?? "");
    const id = SYNTHETIC_REQUEST_ID + randomUUID();
    const { status, body, streams } = await this.answer(request, path, id).catch((error: Error) => {
      if (isCallToModel(request.method, path)) this.settings.onTurnedAway();
      if (this.unserved.size < MAX_NOTED)
        this.unserved.add(`${request.method} ${maskPath(path).slice(0, 200)}: ${error.message}`);
      return {
        ...(error instanceof SimulatedApiError ? error : new SimulatedApiError(error.message, { status: 500 })).response,
        streams: false,
      };
    });
    response.writeHead(status, {
      "content-type": streams ? "text/event-stream; charset=utf-8" : "application/json",
      "request-id": id,
    });
    for (const event of streams ? eventsOf(body) : []) response.write(sseEvent(event));
    response.end(streams ? undefined : JSON.stringify(body));
  }

  private async answer(request: IncomingMessage, path: string, id: string): Promise<ApiResponse & { streams: boolean }> {
    if (foreignRefusal(request))
      throw new SimulatedApiError("The simulator serves programs on this machine, and no website.", { status: 403 });
    const route = request.method === "POST" && ROUTE.exec(path)?.[1];
    if (!route)
      throw new SimulatedApiError("The simulator serves only POST /v1/messages and /v1/messages/count_tokens.", { status: 404 });

    const bytes = await bytesOf(request);
    const sent = parsed(bytes);
    const [version] = listOf(request.headers["anthropic-version"]);
    const call = { body: this.standIn.applyTo(sent), betas: listOf(request.headers["anthropic-beta"]), version, at: Date.now() };
    const counts = route.endsWith("count_tokens");
    const { status, body: reply } = counts ? this.api.countTokens(call) : this.api.respond(call, this.model.write);
    const body = status !== 200 ? { ...reply, request_id: id } : counts ? reply : { ...reply, stop_sequence: null };
    this.settings.onCall({
      url: `http://127.0.0.1/v1${route}`,
      headers: headerMap(request.headers),
      body: call.body === sent ? bytes : Buffer.from(JSON.stringify(call.body)),
      startedAt: call.at,
      response: { status, id, body: Buffer.from(JSON.stringify(body)) },
    });
    return { status, body, streams: status === 200 && !counts && sent.stream === true };
  }
}
