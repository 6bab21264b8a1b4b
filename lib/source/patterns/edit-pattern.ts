/** What the code that makes a kind of edit looks like. Weights run from 0 to 1, and several signs add up to at most 1. */

export type WeightedSigns = [sign: RegExp, weight: number][];

export interface EditPattern {
  /** Completes "It looks like code that …". */
  does: string;
  /** The operation. A line needs one of these. */
  acts: WeightedSigns;
  /** What shows that the operation works on the right thing. These count most on the line, and less around it. */
  setting: WeightedSigns;
  /** What a function or a file that makes the edit tends to be called. */
  topic?: RegExp;
  /** What a line that only tests something must be followed by, at once, to be an edit. */
  outcome?: RegExp;
  /** A sign in the line's function that it cannot make the edit after all. */
  ruledOutBy?: RegExp;
  /** Whether the edit's result is text. If not, a function that makes one string of its input is no candidate. */
  writesText?: true;
  /** Signs on the line that it does something else. */
  against?: WeightedSigns;
}
