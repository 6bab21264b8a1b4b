/**
 * What a recipe is about: a thing that clients commonly do, and that breaks thinking. A cause's `recipes` field says which topics fit
 * each of its kinds, and a framework's manifest says which topics it has a recipe for. Reports carry these ids.
 */
export type Topic =
  /** Rebuilding the system prompt for each request. */
  | "system-prompt"
  /** Changing the tool list during a conversation. */
  | "tools"
  /** Clearing or removing old tool calls and results. */
  | "pruning"
  /** Dropping old turns. */
  | "trimming"
  /** Replacing old turns with a summary that the client wrote. */
  | "summarising"
  /** Sending an instruction for one turn, and not storing it. */
  | "reminders"
  /** Adding retrieved text to the newest message, and not storing it. */
  | "context"
  /** Not sending thinking blocks back. */
  | "reasoning"
  /** Sending a reply's blocks back in another order. */
  | "reply-order"
  /** Storing JSON in a way that reorders its keys. */
  | "jsonb";
