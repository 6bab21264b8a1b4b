import type { DraftRequest } from "./call";
import type { Lookalike } from "./explanations";

/** One file of an import. */
export interface Source {
  name: string;
  /** The id of the first format that took a record of it. */
  format: string | null;
  drafts: DraftRequest[];
  passedOver: number;
  problems: number;
  /** It has a line that is no record. */
  hasText: boolean;
  /** It adds to another file's requests, as a response or an index. */
  supports: boolean;
  lookalike: Lookalike | null;
}

/** Where a record stands. */
export interface SourceLine {
  source: Source;
  line: number | null;
}
