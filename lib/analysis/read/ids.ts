/** The marks that are meant to stand for one reply each. */
export type IdKind = "compaction" | "signature" | "call";

/** What the API issues is at least this long. Anything shorter was made up for a test, and other tests make up the same. */
const ISSUED_LENGTH: Record<IdKind, number> = { compaction: 40, signature: 40, call: 20 };

/** A recorder writes the same few of these into every file. */
export function isScrubbed(id: string): boolean {
  return /^[<[].*[>\]]$|\*{3}|redacted|scrubbed|filtered|placeholder/i.test(id.slice(0, 80));
}

export function looksIssued(kind: IdKind, id: string): boolean {
  return id.length >= ISSUED_LENGTH[kind] && !isScrubbed(id);
}

export function haveOverlap(a: string[], b: string[]): boolean {
  return a.some((member) => b.includes(member));
}

/** Both have some, and none in common. */
export function areDisjoint(a: string[], b: string[]): boolean {
  return a.length > 0 && b.length > 0 && !haveOverlap(a, b);
}
