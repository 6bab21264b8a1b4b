import { asString, type JsonObject } from "@/lib/base/json";
import { isCallToModel, mayBeClaude } from "@/lib/model/api-route";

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
/** A gateway can give Claude any name, so only these well-known names show that a model is another vendor's. */
const OTHER_VENDOR_NAME = /(?:^|[/.])(?:gpt-|chatgpt|o\d(?:-|$)|gemini|gemma|llama|mistral|deepseek|qwen|grok|nova-|titan-)/i;
const CLAUDE_IN_PATH = /\/(?:models?|deployments)\/[^/]*claude/i;
/** Where the APIs take their prompt. Telemetry can name a model too, but has none of these. */
const PROMPT_MEMBERS = ["messages", "prompt", "input", "contents", "modelInput"];

export function mayBeCallToClaude({ method, path, body }: UnservedRequest): boolean {
  if (method !== "POST") return false;
  if (CLAUDE_IN_PATH.test(path)) return true;
  const model = asString(body.model ?? body.modelId) ?? "";
  if (mayBeClaude(model)) return isCallToModel(method, path) || PROMPT_MEMBERS.some((member) => member in body);
  return isCallToModel(method, path) && !OTHER_VENDOR_NAME.test(model);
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
