/** What a file is for, as far as its path shows. */
export type FileRole =
  | "code"
  /** A prompt's template, a locale or settings. */
  | "template"
  /** Records that code loads, such as a knowledge base or a stored conversation. */
  | "data"
  | "document"
  /** A test, a fixture or an example. */
  | "test"
  /** What a compiler or bundler wrote. */
  | "build";

export interface SourceFile {
  /** Relative to the searched folder, with forward slashes. */
  path: string;
  role: FileRole;
  /** Whether the file is in a programming language. A test or build output can be. */
  isProgram: boolean;
  /** The installed package that holds the file. */
  dependency?: string;
  lines: string[];
}
