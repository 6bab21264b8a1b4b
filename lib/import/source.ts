import type { DraftRequest } from "./call";
import type { Lookalike } from "./explanations";

/** One file of an import, with what has been found in it so far. */
export interface Source {
  name: string;
  /** The id of the first format that recognised one of its records. */
  format: string | null;
  drafts: DraftRequest[];
  /** The number of records that were skipped without a problem, such as other HTTP traffic. */
  passedOver: number;
  problems: number;
  /** The file has a line that is not a record. */
  hasText: boolean;
  /** The file is useful even without requests of its own, because it holds responses, an index or gap lines. */
  supports: boolean;
  /** The file starts like a report or another export of ours that is no log. */
  isOwnExport: boolean;
  /** What the file resembles, to explain it if it gives no requests. */
  lookalike: Lookalike | null;
}

/** A record's position. `line` is null where it is unknown, or where the whole file is meant. */
export interface SourceLine {
  source: Source;
  line: number | null;
}
