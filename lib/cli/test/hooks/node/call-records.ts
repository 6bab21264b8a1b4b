import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import type { CallOrigin } from "@/lib/protocol/source-lead";
import { followSdkCallers } from "./sdk-callers";
import { watchTestNames } from "./test-names";

/** Records the origin of the call that is being made. Returns the value for `CALL_HEADER`, or undefined if that failed. */
export type RecordCall = () => string | undefined;

export function startCallRecords(folder: string): RecordCall {
  // Taken now, because the agent's tests may replace them with mocks. `writeFileSync` would look its helpers up on each call.
  const { openSync, writeSync, closeSync } = fs;
  const prefix = randomUUID();
  const findFrames = followSdkCallers();
  const findTestName = watchTestNames();
  let count = 0;

  return () => {
    try {
      const callId = `${prefix}-${count++}`;
      const origin: CallOrigin = { testName: findTestName(), frames: findFrames() };
      const file = openSync(join(folder, callId), "w");
      try {
        writeSync(file, JSON.stringify(origin));
      } finally {
        closeSync(file);
      }
      return callId;
    } catch {
      // The record is only a hint, so the call goes on without it.
      return undefined;
    }
  };
}
