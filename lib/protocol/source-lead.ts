/** Where in a repository an edit may be made. Only the command line has the source, and no server ever gets any of this. */

/** One place that may make a finding's edit. Every string can quote the repository or the log, and is masked. */
export interface SourceLead {
  /** Relative to the folder of `--source`, with forward slashes. */
  file: string;
  /** Counts from 1. */
  line: number;
  /** Why this line is named, as one sentence. A guess begins with "A guess:". */
  reason: string;
  /** The line of code, trimmed, and shortened if it is very long. */
  code: string;
  /** No text of the edit leads here. The line only looks like code that makes this kind of edit. */
  guess: boolean;
  /** The name of the installed package that holds the file. Left out for the repository's own code. */
  dependency?: string;
}

/** What the start-up hooks of `test` saw of the code that made one call. */
export interface CallOrigin {
  /** The test that was running, if a known test runner named it. */
  testName: string | null;
  /** The call's stack, innermost first, with absolute paths. It includes dependencies, but not the runtime or the hooks. */
  frames: { file: string; line: number }[];
}
