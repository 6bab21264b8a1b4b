import { once } from "node:events";
import { request as requestHttp1 } from "node:http";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type MessagesCall, SimulatorServer, type SimulatorSettings } from "@/lib/cli/test/simulator-server";
import { readCapturedCall } from "@/lib/import/captured-call";
import { writeLogLines } from "@/lib/import/write-log";
import { NO_LIMITS } from "@/lib/log/limits";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { read } from "./read";

interface SendOptions {
  method?: string;
  headers?: Record<string, string>;
  version?: 1 | 2;
}

/** The simulator's server on a free port of this process, until the test ends. Hosts under `.example` count as providers'. */
export async function serveSimulator(settings: Partial<SimulatorSettings> = {}) {
  const lines: string[] = [];
  const calls: MessagesCall[] = [];
  let turnedAway = 0;
  const simulator = new SimulatorServer({
    ...{ models: BUILT_IN_MODELS, target: null, account: "new", seed: "1", calls: [], steps: 3, fill: 0 },
    isProviderHost: (host) => /\.example(?::\d+)?$/.test(host),
    onCall(call, messages) {
      lines.push(...writeLogLines(readCapturedCall(call, NO_LIMITS)));
      calls.push(messages);
    },
    onUnservedCall: () => turnedAway++,
    ...settings,
  });
  const server = await simulator.listen(0);
  onTestFinished(() => server.drain(0));

  async function sendHttp1(path: string, bytes: Buffer | undefined, { method, headers }: SendOptions) {
    const [response] = await once(requestHttp1(server.origin, { path, method, headers }).end(bytes), "response");
    return { status: response.statusCode, headers: response.headers, bytes: await buffer(response) };
  }

  async function sendHttp2(path: string, bytes: Buffer | undefined, { method, headers: { host, ...headers } = {} }: SendOptions) {
    const session = connect(server.origin);
    const stream = session.request({ ":method": method, ":path": path, ...(host && { ":authority": host }), ...headers });
    const [head] = await once(stream.end(bytes), "response");
    const response = { status: head[":status"], headers: head, bytes: await buffer(stream) };
    session.close();
    return response;
  }

  return {
    ...server,
    simulator,
    calls,
    countTurnedAway: () => turnedAway,
    listLogged: () => lines.map((line) => JSON.parse(line)),
    readLog: () => read(lines.join("")),
    /** Always connects to the server. A `host` among the headers is only text in the request. */
    async send(path: string, body?: object, { version = 1, method = body ? "POST" : "GET", headers }: SendOptions = {}) {
      const bytes = body === undefined || Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
      const response = await (version === 1 ? sendHttp1 : sendHttp2)(path, bytes, { method, headers });
      const isJson = response.headers["content-type"] === "application/json";
      return { ...response, body: isJson ? JSON.parse(String(response.bytes)) : null };
    },
  };
}
