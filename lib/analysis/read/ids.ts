/** The kinds of id that should each belong to one reply: a compaction signature, a thinking signature and a tool call id. */
export type IdKind = "compaction" | "signature" | "call";

/** The API issues nothing shorter. A shorter id was made up for a test, and other tests may make up the same id. */
const ISSUED_LENGTH: Record<IdKind, number> = { compaction: 40, signature: 40, call: 20 };

/** Whether a recorder has replaced the id with a placeholder, such as `[REDACTED]`. It writes the same few into every file. */
export function isScrubbed(id: string): boolean {
  return /^[<[].*[>\]]$|\*{3}|redacted|scrubbed|filtered|placeholder/i.test(id.slice(0, 80));
}

export function looksIssued(kind: IdKind, id: string): boolean {
  return id.length >= ISSUED_LENGTH[kind] && !isScrubbed(id);
}

export function haveOverlap(a: string[], b: string[]): boolean {
  return a.some((member) => b.includes(member));
}

/** Whether both lists have members, and none in common. An empty list contradicts nothing. */
export function areDisjoint(a: string[], b: string[]): boolean {
  return a.length > 0 && b.length > 0 && !haveOverlap(a, b);
}
