import type { Codebase } from "./codebase";
import type { DisplayCode } from "./display-code";
import type { NameLinks } from "./names";
import type { RequestPath } from "./request-path";

/** Everything that is known about some code before an edit is looked for in it. */
export interface SearchedCode {
  codebase: Codebase;
  links: NameLinks;
  path: RequestPath;
  display: DisplayCode;
}
