/**
 * A log shows what a library sent, which is not always what the agent gave it. The library can make an edit by itself, and it can
 * undo a fix. For example, LiteLLM's `completion` moves system-role messages into `system`. An agent that follows the advice
 * "append a system-role message" then changes `system` again, and gets the same advice again.
 *
 * A manifest declares such quirks here as data. `lib/causes` applies them to every cause, and no cause names a library.
 *
 * Invariant: no fix relies on a feature that the request's quirks say the library loses, unless the fix says so.
 */

export interface EditClues {
  cause: string;
  /** The kind's id, or "" if no kind fits. */
  kind: string;
  /** Where the request changed, such as "system.2". */
  paths: string[];
  /** The names of the tools that the edited request declares. */
  toolNames: string[];
}

export interface LibraryAdvice {
  /** Ends the finding's message. It names the library, and claims no more than a log can show. */
  blame?: string;
  /** Replaces the general fix's advice. */
  wayRound: string;
  /** The general fix still applies, and follows `wayRound`. */
  keepsGeneralFix?: true;
}

/** An edit that the library makes by itself, or whose general fix cannot be followed through the library. */
export interface LibraryEdit extends LibraryAdvice {
  matches(edit: EditClues): boolean;
}

/** A clause completes a sentence such as "Say so in the user's message, as …". */
export interface Quirks {
  /** A clause that says what the library does to system-role messages. */
  losesSystemMessages?: string;
  losesBetas?: { headers: string[]; clause: string; wayRound: string };
  /** Tried in order. */
  edits: LibraryEdit[];
}

/** Matches an edit with one of these fingerprints: a cause, or a cause and a kind, as in "reply_reshaped:thinking_moved". */
export const matchFingerprints =
  (...fingerprints: string[]) =>
  ({ cause, kind }: EditClues): boolean =>
    fingerprints.includes(cause) || fingerprints.includes(`${cause}:${kind}`);

/** The fingerprints that a library causes if it keeps only the thinking blocks that have text. One that ends in ":" has no kind. */
export const EMPTY_THINKING_LEFT_OUT = [
  "thinking_stripped:",
  "thinking_stripped:adjacent_split",
  "thinking_gap:",
  "thinking_gap:adjacent_split",
];
