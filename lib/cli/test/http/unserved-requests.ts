import { asString, type JsonObject } from "@/lib/base/json";
import { PROMPT_MEMBERS } from "@/lib/capture/model-calls";
import { isCallToModel, mayBeClaude } from "@/lib/model/api-route";
import { isOtherVendorName } from "@/lib/model/other-vendors";

/**
 * Keeps track of the requests that the simulator turned away. A call to Claude among them may be the one that holds the edit, so it
 * must fail the run. A client's telemetry and its calls to other vendors' models come to the same hosts, and hide nothing.
 */

export interface UnservedRequest {
  method: string;
  path: string;
  /** Empty if the body could not be read. */
  body: JsonObject;
}

const MAX_LISTED = 5;
const CLAUDE_IN_PATH = /\/(?:models?|deployments)\/[^/]*claude/i;

export function mayBeCallToClaude({ method, path, body }: UnservedRequest): boolean {
  if (method !== "POST") return false;
  if (CLAUDE_IN_PATH.test(path)) return true;
  const model = asString(body.model ?? body.modelId) ?? "";
  if (mayBeClaude(model)) return isCallToModel(method, path) || PROMPT_MEMBERS.some((member) => member in body);
  return isCallToModel(method, path) && !isOtherVendorName(model);
}

/** The first few lines on what was not served. Calls to Claude come first, so that telemetry cannot crowd them out. */
export class UnservedList {
  private readonly callsToClaude = new Set<string>();
  private readonly others = new Set<string>();

  add(line: string, isCallToClaude: boolean): void {
    const lines = isCallToClaude ? this.callsToClaude : this.others;
    if (lines.size < MAX_LISTED) lines.add(line);
  }

  get lines(): string[] {
    return [...new Set([...this.callsToClaude, ...this.others])].slice(0, MAX_LISTED);
  }
}
