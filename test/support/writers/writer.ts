import type { Call } from "../traces";

/** Writes synthetic calls as one tracer or gateway logs them. */
export interface Writer {
  /** The id of the format that must recognise the log. */
  format: string;
  /** Tells the writers of one format apart. */
  shape: string;
  /** The log lacks signatures or something that thinking is signed for, so no block is valid in it. */
  isBlind?: boolean;
  /** The log cannot show that the contract's changed date harms thinking: it lacks the system prompt, or all thinking. */
  hides?: "system" | "thinking";
  /** Returns a log with a line for each call. */
  write(calls: Call[]): string;
}
