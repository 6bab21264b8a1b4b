import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { Reported } from "@/lib/base/vocabulary";
import type { ApiErrorKind, ErrorExplanation } from "@/lib/model/api-error";
import { formatBlockPath } from "@/lib/model/blocks";
import type { History } from "./history/nodes";
import { listMessages } from "./history/walks";

/**
 * Reads what the API itself said about a request's thinking blocks, in `input_transformations` or in a 400. No verdict is
 * involved.
 */

/**
 * Why the API dropped, flagged or rejected a block. `shape`: the block differs from the reply's, or is not where the API expects
 * it.
 */
export type ReportedReason = "prefix" | "model" | "account" | "signature" | "shape" | "unrecognised";

export interface ReportedBlock {
  reported: Reported;
  reason: ReportedReason;
  /** The reason in the API's own words, such as `prefix_binding_mismatch`. */
  wording: string | null;
}

export interface ApiReport {
  /** Whether the response has `input_transformations`. Only then does a block's absence from that list mean anything. */
  listed: boolean;
  /** By the block's path in the request as sent, such as `messages.1.content.0`. */
  blocks: Map<string, ReportedBlock>;
  /** Entries of a type or reason that this version does not know. */
  unrecognised: Json[];
}

const TYPES = new Map<string | null, Reported>([
  ["thinking_dropped", "dropped"],
  ["thinking_mismatch_allowed", "flagged"],
]);

const REASONS = new Map<string | null, ReportedReason>([
  ["organization_binding_mismatch", "account"],
  ["end_user_binding_mismatch", "account"],
  ["model_binding_mismatch", "model"],
  ["prefix_binding_mismatch", "prefix"],
]);
/** If the API lists a block twice, the reason that comes first here is kept. */
const PRECEDENCE: ReportedReason[] = ["account", "model", "prefix", "unrecognised"];

export const NO_REPORT: ApiReport = { listed: false, blocks: new Map(), unrecognised: [] };

export function readTransformations(reply: JsonObject): ApiReport {
  const report: ApiReport = { listed: Array.isArray(reply.input_transformations), blocks: new Map(), unrecognised: [] };
  for (const entry of asArray(reply.input_transformations)) {
    const fields = asObject(entry);
    const reported = TYPES.get(asString(fields.type));
    const wording = asString(fields.reason);
    const reason = REASONS.get(wording) ?? "unrecognised";
    const path = asString(fields.path);
    if (!reported || path === null || reason === "unrecognised") report.unrecognised.push(entry);
    if (!reported || path === null) continue;
    const earlier = report.blocks.get(path);
    if (!earlier || PRECEDENCE.indexOf(reason) < PRECEDENCE.indexOf(earlier.reason))
      report.blocks.set(path, { reported, reason, wording });
  }
  return report;
}

/**
 * Converts a path in an error message to the path in the request as sent. The API first merges a system-role message, or a
 * second message of the same role, into the message before it. So for user, user, assistant, its `messages.1` is the request's
 * `messages.2`.
 */
export function toPathAsSent(errorPath: string, history: History): string | null {
  const [, wantedMessage, , wantedBlock = 0] = errorPath.split(".").map(Number);
  let mergedIndex = -1;
  let role: string | null = null;
  let blocksBefore = 0;
  for (const [index, message] of listMessages(history).entries()) {
    if (mergedIndex < 0 || (message.role !== "system" && message.role !== role)) {
      mergedIndex++;
      blocksBefore = 0;
      role = message.role;
    }
    const contentIndex = wantedBlock - blocksBefore;
    if (mergedIndex === wantedMessage && contentIndex < message.blockCount) return formatBlockPath(index, contentIndex);
    blocksBefore += message.blockCount;
  }
  return null;
}

/** The kinds of error that can name a thinking block. */
const REJECTIONS: Partial<Record<ApiErrorKind, ReportedReason>> = {
  prefix_mismatch: "prefix",
  signature_invalid: "signature",
  signature_missing: "signature",
  thinking_modified: "shape",
  thinking_text_missing: "shape",
  thinking_expected: "shape",
};

export function isRefusedOverShape({ error }: { error: ErrorExplanation | null }): boolean {
  return error !== null && REJECTIONS[error.kind] === "shape";
}

export function readRejection(error: ErrorExplanation, history: History): ApiReport {
  const reason = REJECTIONS[error.kind];
  const path = reason && error.path !== null ? toPathAsSent(error.path, history) : null;
  if (!reason || path === null) return NO_REPORT;
  return { ...NO_REPORT, blocks: new Map([[path, { reported: "rejected", reason, wording: null }]]) };
}
