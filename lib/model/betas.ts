/** The beta header of each feature. */
export const BETAS = {
  bindingControls: "thinking-binding-controls-2026-08-01",
  clearAt: "mid-conversation-system-clear-at-2026-08-21",
  perMessageEffort: "mid-conversation-output-config-2026-07-01",
  /** Claude Code sends this header in place of `perMessageEffort`. */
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
const stripDate = (header: string): string => header.replace(/-\d{4}-\d\d-\d\d$/, "");

/**
 * Whether the beta headers in `sent` enable the feature of `header`. A later date of the same name counts too, unless `BETAS`
 * lists it as another feature: "compact-2026-09-04" does not enable "compact-2026-01-12". An earlier date never counts.
 */
export function hasBeta(sent: string[], header: string): boolean {
  return sent.some((name) => name === header || (stripDate(name) === stripDate(header) && name > header && !KNOWN.has(name)));
}
