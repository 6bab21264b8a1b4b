import { formatCount } from "@/lib/base/words";
import { CallSorter, EARLIER_CALLS_LOST } from "@/lib/capture/call-sorter";
import { formatLogLine } from "@/lib/capture/log-line";
import { formatDroppedCalls, toGapLines } from "@/lib/capture/lost-calls";
import { type CallRoute, classifyRoute, readRequestedModel, UNREADABLE_ROUTES } from "@/lib/capture/model-calls";
import { readCapturedCall } from "@/lib/import/captured-call";
import { writeLogLines } from "@/lib/import/write-log";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { LimitError, type Limits } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { parseRoute } from "@/lib/model/api-route";
import { isOtherVendorName } from "@/lib/model/other-vendors";
import { describeFailure } from "@/lib/server/errors";
import { warnOnce } from "../shared/terminal";
import { CALL_TOO_LARGE, type ForwardedCall } from "./proxy";

/**
 * Decides what becomes of each request that a proxy has forwarded. A call to Claude becomes a log line, or else a warning and a gap
 * line. A call to another vendor is only counted, and other traffic leaves no trace.
 */

const WEBSOCKET_LOST = "Calls to Claude over a WebSocket cannot be logged. Have the client use HTTP.";
const BATCH_RESULTS_LOST =
  "The results of a Message Batch are not logged, so its requests have no replies. Save its requests and results as JSON Lines, and import the two files together.";
const NO_BETA_IN_CHAT =
  "--report-mismatches leaves calls in OpenAI's chat shape as they are, because the gateway writes the request to Claude. To get the reports, record the gateway's own calls.";

export class CallKeeper {
  private loggedCalls = 0;
  private lostCalls = 0;
  private readonly sorter = new CallSorter((calls) => this.lose(EARLIER_CALLS_LOST, formatDroppedCalls(calls), calls));

  constructor(
    private readonly settings: { tags: string[]; reportMismatches: boolean },
    private readonly limits: Limits,
    private readonly onLine: (line: string) => void,
  ) {}

  add(call: ForwardedCall): void {
    const { method, url, headers } = call;
    if (method !== "POST") {
      if (parseRoute(url).kind === "batch_results") warnOnce(BATCH_RESULTS_LOST);
      return;
    }
    const route = classifyRoute(url, headers.has("anthropic-version"));
    if (route === "other_vendor") this.sorter.otherVendorCalls++;
    else if (route === "messages" || route === "batch") this.importCall(call);
    else if (route !== "unknown" || !this.importAtUnknownPath(call)) this.keepIfClaude(call, route);
  }

  /** Notes a model that a client has named on a WebSocket. */
  addWebSocketModel(url: string, model: string): void {
    const requestText = JSON.stringify({ model });
    this.sorter.sort({ url, route: "responses", requestText, replyText: "", keep: () => this.lose(WEBSOCKET_LOST) });
  }

  /** `reason` is one or more whole sentences. `callText` is whatever text of the call is available. */
  lose(reason: string, callText = "", calls = 1): void {
    this.lostCalls += calls;
    warnOnce(`${reason} Each such call leaves a gap in the log.`);
    for (const line of toGapLines([callText])) this.onLine(line);
  }

  /** The sentences with which `record` ends. */
  summarise(): string {
    const { otherVendorCalls } = this.sorter;
    const lost = this.lostCalls > 0 ? `, and could not log ${formatCount(this.lostCalls, "call")}` : "";
    const others = `Passed on ${formatCount(otherVendorCalls, "call")} to other vendors${otherVendorCalls > 0 ? ", and kept nothing of them" : ""}.`;
    return `Logged ${formatCount(this.loggedCalls, "call")} to Claude${lost}. ${others}`;
  }

  private sort({ url, body, response }: ForwardedCall, route: CallRoute, keep: () => void): void {
    this.sorter.sort({ url, route, requestText: String(body), replyText: String(response?.body ?? ""), keep });
  }

  private keepIfClaude(call: ForwardedCall, route: CallRoute): void {
    this.sort(call, route, () => {
      const fault = UNREADABLE_ROUTES[route] ?? call.fault ?? call.encodingFault;
      if (fault) this.lose(fault, String(call.body));
      else this.logChatCall(call, String(call.body));
    });
  }

  /** The bodies stay in their own shape, as the wrappers log them. */
  private logChatCall({ url, headers, startedAt, response }: ForwardedCall, requestText: string): void {
    if (this.settings.reportMismatches) warnOnce(NO_BETA_IN_CHAT);
    let line: string;
    try {
      const request = { url, route: "chat", headers: new Headers([...headers]), startedAt } as const;
      const reply = response && { status: response.status, headers: new Headers([...response.headers]), chunks: [response.body] };
      line = formatLogLine(request, requestText, reply, undefined, this.settings.tags).join("");
    } catch {
      this.lose("A call was not logged: its body is not JSON. Check how the client builds it.", requestText);
      return;
    }
    // An import refuses a whole file for one such line.
    if (Buffer.byteLength(line) > this.limits.recordBytes) {
      this.lose(CALL_TOO_LARGE, requestText);
      return;
    }
    this.loggedCalls++;
    this.onLine(line);
  }

  private readCall({ fault: _fault, encodingFault: _encodingFault, ...call }: ForwardedCall): ImportedLog {
    return readCapturedCall({ ...call, tags: this.settings.tags }, this.limits);
  }

  private importCall(call: ForwardedCall): void {
    if (call.fault) {
      this.lose(call.fault, String(call.body));
      return;
    }
    if (call.encodingFault) warnOnce(call.encodingFault);
    try {
      const log = this.readCall(call);
      const isPassedOver = log.requests.length === 0 && log.gaps.length === 0;
      // Bedrock serves the old Text Completions API at the URL of Messages.
      if (isPassedOver) this.keepIfClaude(call, "prompt" in JSON.parse(String(call.body)) ? "completions" : "unknown");
      else this.writeLog(log);
    } catch (error) {
      this.lose(
        `A call was not logged. ${error instanceof LimitError ? error.message : describeFailure(error)}`,
        String(call.body),
      );
    }
  }

  /** A gateway can serve Claude at any path. Returns whether the body is a request that an import knows, and has been logged. */
  private importAtUnknownPath(call: ForwardedCall): boolean {
    if (call.fault || !call.body.includes('"messages"')) return false;
    if (isOtherVendorName(readRequestedModel(call.url, "unknown", String(call.body)) ?? "")) return false;
    try {
      const log = this.readCall(call);
      if (log.requests.length === 0) return false;
      // The sorter must learn the call's alias, whose later calls may show no sign of Claude.
      if (log.requests[0]?.format === CHAT_SHAPE_FORMAT) this.sort(call, "unknown", () => {});
      this.writeLog(log);
      return true;
    } catch {
      // The sorter decides whether a call to Claude is lost.
      return false;
    }
  }

  private writeLog(log: ImportedLog): void {
    for (const { message } of log.problems) warnOnce(message);
    this.loggedCalls += log.requests.length;
    if (log.requests.length === 0 && log.gaps.length > 0) this.lostCalls++;
    for (const line of writeLogLines(log)) this.onLine(line);
  }
}
