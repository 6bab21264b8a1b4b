/** The beta header of each feature. */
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
