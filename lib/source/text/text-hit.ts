import type { LineId } from "../code/codebase";

/** A line that has some of an edit's text. */
export interface TextHit {
  line: LineId;
  /** From 0 to 1. */
  strength: number;
  /** What the line and the edit have in common. */
  words: string;
  /**
   * `beside`: the words stand next to what changed. `within`: they are what changed. `name`: they name the tool or the key that
   * changed. `length`: they are the number of characters to which a text was cut.
   */
  position: "beside" | "within" | "name" | "length";
  /** Set if the words are on this earlier line, and `line` has the placeholder that follows them. */
  heading?: LineId;
  /** If a placeholder or a concatenation stands where the text changed, its source, such as `${today}`. */
  placeholder?: string;
}
