/** `cause:kind`, or the cause alone where none of its kinds fits. It is the same for the same edit in any session. */
export function fingerprintOf(cause: string, kind: string): string {
  return kind ? `${cause}:${kind}` : cause;
}

/** A session's page, opened on one edit. A cause can show there in several kinds, so even an empty `kind` is given. */
export function editPath(sessionId: string, fingerprint: string): string {
  const [cause = "", kind = ""] = fingerprint.split(":");
  return `/sessions/${sessionId}?${new URLSearchParams({ cause, kind })}`;
}
