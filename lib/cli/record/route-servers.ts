import type { IncomingMessage } from "node:http";
import { getOrCreate } from "@/lib/base/maps";
import { type HttpServer, listen } from "../shared/http-server";
import { warnOnce } from "../shared/terminal";
import { CLAUDE_API, CLAUDE_API_ORIGIN, restoreApiVersion } from "./assumed-upstreams";
import { type CallLogger, STOP_GRACE_MS } from "./call-logger";
import { createRequestOpener } from "./company-network";
import { listenForHttp2 } from "./http2-relay";
import type { ProxySettings } from "./proxy";
import { serveProxy } from "./proxy-server";
import { type RecordedRoute, replaceOrigin } from "./recording-plan";

/** The variable of AWS's own SDKs. */
const HTTP2_VARIABLE = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";

/** The proxies of one recorded command, one for each route. */
export class RouteServers {
  /** The variables that point the command's clients at the proxies. */
  readonly variables: Record<string, string> = {};
  /** Why calls were not forwarded. */
  readonly refusals = new Set<string>();
  private readonly servers: Pick<HttpServer, "drain">[] = [];
  private readonly settingsByOrigin = new Map<string, ProxySettings>();

  constructor(
    private readonly logger: CallLogger,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** The first route listens on `port`, and the others on free ports. */
  async start(routes: RecordedRoute[], port: number): Promise<void> {
    const origins = routes.flatMap(({ upstream }) => (typeof upstream === "string" ? upstream : []));
    if (origins.some((origin) => origin === `http://127.0.0.1:${port}` || origin === `http://localhost:${port}`))
      throw new Error(`calls would be forwarded to port ${port}, where record itself listens. Leave --port out.`);
    // A company's proxy that cannot be used is reported now, and not at the first call.
    for (const origin of origins) this.getSettings(origin);
    if (routes.some(({ upstream }) => upstream === CLAUDE_API)) this.getSettings(CLAUDE_API_ORIGIN);

    for (const route of routes) {
      const http = await listen("127.0.0.1", this.servers.length === 0 ? port : 0);
      this.servers.push(serveProxy(http, (request) => this.chooseProxy(route, request)));
      for (const [name, address] of route.addresses) {
        const relay = name === HTTP2_VARIABLE ? await listenForHttp2(http.port) : null;
        if (relay) this.servers.push(relay);
        this.variables[name] = replaceOrigin(address, (relay ?? http).origin);
      }
    }
  }

  /** Resolves when every call has ended or been cut off, and is logged. */
  async stop(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.drain(STOP_GRACE_MS)));
  }

  private getSettings(origin: string): ProxySettings {
    return getOrCreate(this.settingsByOrigin, origin, () => {
      const upstream = new URL(origin);
      const openRequest = createRequestOpener(upstream, this.env);
      return { ...this.logger.createProxySettings(upstream), openRequest, onNoAnswer: warnOnce };
    });
  }

  private chooseProxy({ upstream }: RecordedRoute, request: IncomingMessage): ProxySettings {
    const { url: path = "", headers, method } = request;
    try {
      const target = typeof upstream === "string" ? { origin: upstream, path } : upstream.findTarget(path, headers);
      request.url = restoreApiVersion(target).path;
      return this.getSettings(target.origin);
    } catch (error) {
      const { message } = error as Error;
      // Some clients probe their base URL with a HEAD request that has no key, and ignore the answer.
      if (method !== "HEAD") {
        this.refusals.add(message);
        warnOnce(message);
      }
      throw error;
    }
  }
}
