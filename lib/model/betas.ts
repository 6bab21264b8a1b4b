/** The beta header of each feature. */
export const BETAS = {
  bindingControls: "thinking-binding-controls-2026-08-01",
  clearAt: "mid-conversation-system-clear-at-2026-08-21",
  perMessageEffort: "mid-conversation-output-config-2026-07-01",
  /** What Claude Code sends for a per-message effort. */
  perTurnControl: "per-turn-control-2026-07-01",
  inlineTools: "inline-tools-2026-09-15",
  mcpClient: "mcp-client-2026-09-15",
  toolChanges: "mid-conversation-tool-changes-2026-07-01",
  onDemandCompaction: "compact-2026-09-04",
  thresholdCompaction: "compact-2026-01-12",
  contextEditing: "context-management-2025-06-27",
  fallbackList: "server-side-fallback-2026-06-01",
  fallback: "server-side-fallback-2026-07-01",
  displayUpdates: "thinking-display-updates-2026-08-18",
  threads: "message-threads-2026-08-12",
} as const;

const KNOWN = new Set<string>(Object.values(BETAS));
const undated = (header: string): string => header.replace(/-\d{4}-\d\d-\d\d$/, "");

/** A later date of the same name counts too, unless that date is known to open another feature. An earlier one never does. */
export function opens(sent: string[], header: string): boolean {
  return sent.some((name) => name === header || (undated(name) === undated(header) && name > header && !KNOWN.has(name)));
}
