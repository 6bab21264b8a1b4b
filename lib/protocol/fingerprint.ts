/** A fingerprint identifies one kind of edit across sessions: "system_changed:date", or the cause alone if `kind` is empty. */
export function buildFingerprint(cause: string, kind: string): string {
  return kind ? `${cause}:${kind}` : cause;
}

/**
 * Builds the path of a session's page, opened on one finding. A cause can appear with several kinds, so even an empty `kind` is
 * included.
 */
export function buildFindingPath(sessionId: string, fingerprint: string): string {
  const [cause = "", kind = ""] = fingerprint.split(":");
  return `/sessions/${sessionId}?${new URLSearchParams({ cause, kind })}`;
}
