import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { maskMcpServer } from "@/lib/credentials/request-body";
import { canonicalise } from "./canonical";

/**
 * The API's rules for message threads, in which the API stores the history and a request sends only the new messages. Both
 * `lib/causes` and the simulator use this file.
 */

export interface ThreadRequest {
  params: JsonObject;
  /** The beta headers, or null where the log does not show them. */
  betas: string[] | null;
}

/** The parameters that every request of a thread repeats, with the value that they had when the thread was created. */
export const FIXED_PARAMETERS = ["model", "output_config", "thinking", "tool_choice", "context_management", "cache_control"];

export const BETA_HEADER = "anthropic-beta";

/** The values that must stay equal from one request of a thread to the next, by field name. */
function readFixedValues({ params, betas }: ThreadRequest): JsonObject {
  return {
    ...Object.fromEntries(FIXED_PARAMETERS.map((name) => [name, params[name]])),
    // Logs have these settings masked. The simulator passes raw requests, and must compare only what a log would show.
    mcp_servers: asArray(params.mcp_servers).map((server) => ({ ...maskMcpServer(asObject(server)), authorization_token: null })),
    // The fallback models may change, but a thread has fallbacks on all of its requests or on none.
    fallbacks: Boolean(params.fallbacks),
    [BETA_HEADER]: [...new Set(betas)].sort(),
  };
}

const toComparableText = (value: Json | undefined): string => JSON.stringify(canonicalise(value ?? {}));

/** Names the fixed fields in which a continuation differs from the request that it continues, such as `["model"]`. */
export function findChangedFixedFields(earlier: ThreadRequest, later: ThreadRequest): string[] {
  const before = readFixedValues(earlier);
  const after = readFixedValues(later);
  const showsBetas = earlier.betas !== null && later.betas !== null;
  return Object.keys(before).filter(
    (name) => (name !== BETA_HEADER || showsBetas) && toComparableText(before[name]) !== toComparableText(after[name]),
  );
}

/** Whether a thread accepts this entry of `context_management.edits`. Only the edit that keeps all thinking is accepted. */
export function isEditAllowedInThread(edit: Json): boolean {
  const { type, keep } = asObject(edit);
  return String(type).startsWith("clear_thinking") && (keep === "all" || asObject(keep).type === "all");
}
