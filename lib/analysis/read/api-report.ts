import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { ApiErrorKind, ErrorExplanation } from "@/lib/model/api-error";
import { blockPath } from "@/lib/model/blocks";
import type { Reported } from "@/lib/model/vocabulary";
import { type History, messagesUpTo } from "./history";

/** What the API said of one request. Nothing here is derived from a verdict. */

/** `shape`: the block is not as its reply had it, or not where the API expects it. */
export type ReportedReason = "prefix" | "model" | "account" | "signature" | "shape" | "unrecognised";

export interface ReportedBlock {
  reported: Reported;
  reason: ReportedReason;
  /** The API's own word for the reason. */
  wording: string | null;
}

export interface ApiReport {
  /** `input_transformations` was present. Only then does a block's absence from it mean anything. */
  listed: boolean;
  /** By the block's path in the array as sent. */
  blocks: Map<string, ReportedBlock>;
  /** Entries of a type or reason that this version does not know. */
  unrecognised: Json[];
}

const TYPES = new Map<string | null, Reported>([
  ["thinking_dropped", "dropped"],
  ["thinking_mismatch_allowed", "flagged"],
]);

/** In order of precedence. */
const REASONS = new Map<string | null, ReportedReason>([
  ["organization_binding_mismatch", "account"],
  ["end_user_binding_mismatch", "account"],
  ["model_binding_mismatch", "model"],
  ["prefix_binding_mismatch", "prefix"],
]);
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

/** An error's path counts a system message, or a repeat of a role, as part of the message before it. */
export function pathAsSent(errorPath: string, history: History): string | null {
  const [, wantedMessage, , wantedBlock = 0] = errorPath.split(".").map(Number);
  let merged = -1;
  let role: string | null = null;
  let blocksBefore = 0;
  for (const [index, message] of messagesUpTo(history).entries()) {
    if (merged < 0 || (message.role !== "system" && message.role !== role)) {
      merged++;
      blocksBefore = 0;
      role = message.role;
    }
    const contentIndex = wantedBlock - blocksBefore;
    if (merged === wantedMessage && contentIndex < message.blockCount) return blockPath(index, contentIndex);
    blocksBefore += message.blockCount;
  }
  return null;
}

/** The errors that can name a thinking block. */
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
  const path = reason && error.path !== null ? pathAsSent(error.path, history) : null;
  if (!reason || path === null) return NO_REPORT;
  return { ...NO_REPORT, blocks: new Map([[path, { reported: "rejected", reason, wording: null }]]) };
}
