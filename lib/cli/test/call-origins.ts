import { readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { asArray, asObject, asString } from "@/lib/base/json";
import { REQUEST_ID_HEADERS } from "@/lib/credentials/request-head";
import type { CapturedCall } from "@/lib/import/captured-call";
import type { ImportedLog } from "@/lib/log/log";
import type { CallOrigin } from "@/lib/protocol/source-lead";
import { CALL_HEADER } from "./hooks/contract";

/**
 * Joins the requests of a run's log to what the hooks recorded of their callers.
 *
 * A hook writes each record to a file, and sends only that file's name with the call. The log keeps no such header, so neither the
 * record nor its name can reach `--out` or a dashboard. The join goes through the id of the simulator's response, which the log has.
 */

/** A header is the agent's text, and must not lead out of the folder. */
const CALL_ID = /^[\w-]{1,80}$/;

function readOrigin(path: string): CallOrigin | undefined {
  try {
    const record = asObject(JSON.parse(readFileSync(path, "utf8")));
    const frames = asArray(record.frames).flatMap((frame) => {
      const { file, line } = asObject(frame);
      const isLine = typeof line === "number" && Number.isInteger(line) && line > 0;
      return typeof file === "string" && isAbsolute(file) && isLine ? [{ file, line }] : [];
    });
    return { testName: asString(record.testName) || null, frames };
  } catch {
    // A missing or damaged record only loses a hint.
    return undefined;
  }
}

export class CallOrigins {
  private readonly callIdByResponseId = new Map<string, string>();

  /** The hooks write their records into `folder`. */
  constructor(private readonly folder: string) {}

  observe({ headers, response }: CapturedCall): void {
    const callId = headers?.get(CALL_HEADER);
    if (callId && CALL_ID.test(callId) && response?.id) this.callIdByResponseId.set(response.id, callId);
  }

  /** `index` counts the requests of the run's log from 0. */
  find(log: ImportedLog, index: number): CallOrigin | undefined {
    const headers = log.requests.find(({ place }) => place.index === index)?.response?.headers ?? {};
    const callId = REQUEST_ID_HEADERS.map((name) => this.callIdByResponseId.get(headers[name] ?? "")).find(Boolean);
    return callId === undefined ? undefined : readOrigin(join(this.folder, callId));
  }
}
