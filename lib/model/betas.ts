import type { Exchange } from "@/lib/analysis/read/exchange";
import type { MessageTraits } from "@/lib/analysis/read/message-traits";
import { asArray, asObject, asString, isObject } from "./json";

export const BETAS = {
  bindingControls: "thinking-binding-controls-2026-08-01",
  clearAt: "mid-conversation-system-clear-at-2026-08-21",
  perMessageEffort: "mid-conversation-output-config-2026-07-01",
  inlineTools: "inline-tools-2026-09-15",
  mcpClient: "mcp-client-2026-09-15",
  toolChanges: "mid-conversation-tool-changes-2026-07-01",
  onDemandCompaction: "compact-2026-09-04",
  thresholdCompaction: "compact-2026-01-12",
  contextEditing: "context-management-2025-06-27",
  fallback: "server-side-fallback-2026-07-01",
  displayUpdates: "thinking-display-updates-2026-08-18",
  threads: "message-threads-2026-08-12",
} as const;

/** What Claude Code sends for a per-message effort. */
const PER_TURN_CONTROL = "per-turn-control-2026-07-01";

const undated = (header: string): string => header.replace(/-\d{4}-\d\d-\d\d$/, "");

/** Features that the request uses without a header for them. A header of any date will do, as later ones appear. */
export function missingBetas({ params, logged }: Exchange, traits: MessageTraits): { path: string; header: string }[] {
  if (logged.betas === null) return [];
  const sent = new Set(logged.betas.map(undated));
  const edits = asArray(asObject(params.context_management).edits).map((edit) => asString(asObject(edit).type) ?? "");
  const needs: [string | false | undefined, string, ...string[]][] = [
    [traits.turnScoped, BETAS.clearAt],
    [traits.perMessageEffort, BETAS.perMessageEffort, PER_TURN_CONTROL],
    [traits.inlineTool, BETAS.inlineTools],
    [traits.toolChange, BETAS.toolChanges, BETAS.inlineTools],
    [isObject(params.compaction) ? "compaction" : traits.signedCompaction, BETAS.onDemandCompaction],
    [edits.some((type) => type.startsWith("compact_")) && "context_management", BETAS.thresholdCompaction],
    [edits.some((type) => type.startsWith("clear_")) && "context_management", BETAS.contextEditing],
    [Boolean(params.fallbacks) && "fallbacks", BETAS.fallback],
    [asObject(params.thinking).display === "updates" && "thinking.display", BETAS.displayUpdates],
    [isObject(params.thread) && "thread", BETAS.threads],
  ];
  return needs.flatMap(([path, header, ...alternatives]) =>
    path && ![header, ...alternatives].some((name) => sent.has(undated(name))) ? { path, header } : [],
  );
}
