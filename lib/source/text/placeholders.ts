import type { Codebase, LineId } from "../code/codebase";
import type { Fragment } from "./fragments";

/** Recognises where a literal takes in a value: `${x}`, `{x}`, `%s`, `<%= x %>`, `" + x` and their relatives in other languages. */

const OPENS_PLACEHOLDER = /^(?:\s|\\[nt]|["'`*<-])*(?:[$#%\\]?[{(]|\$\w|%|<%|\[%|@\w|:\w|~[a-z]|__)/;
/** The literal ends, and something other than another literal is joined to it. */
const CONCATENATES = /^(?:\s|\\n)*["'`]\)?\s*(?:\+|\.|<<|<>|&|\|\||~|,\s*\w)(?!\s*["'`]|\s*$)/;
const CLOSES_PLACEHOLDER = /(?:[})@]|%[-+.\d]*[a-z]|[$:]\w+|%[>\]]|(?:\+|\.|<<|<>)\s*["'`])\s*$/;
const HAS_PLACEHOLDER = /\{[^{}]*[\w)\]] ?\}|\{\}|\{[{%]|\$\w|%[-+.\d]*[sdvf(]|<%|\[%|@\w+@|\\\(/;

/** `{% endif %}`, `{{else}}`, `{{/if}}` and the like put nothing in. */
const ENDS_BRANCH = /^\W*(?:end\w*|else|\/\w+)\W*$/;

const MAX_PLACEHOLDER_LENGTH = 80;

/** For the fragment "Today is" in `"Today is {today}."`, returns `{today`. */
export function readPlaceholderAfter({ lineAfter }: Fragment): string | undefined {
  const source = lineAfter.slice(0, MAX_PLACEHOLDER_LENGTH);
  return OPENS_PLACEHOLDER.test(source) || CONCATENATES.test(source) ? /^\P{L}*[^}>, ]*/u.exec(source)?.[0] : undefined;
}

export function readPlaceholderBefore({ lineBefore }: Fragment): string | undefined {
  const source = lineBefore.slice(-MAX_PLACEHOLDER_LENGTH);
  return CLOSES_PLACEHOLDER.test(source) ? /[^{ ]*\P{L}*$/u.exec(source)?.[0] : undefined;
}

/** Under a heading such as "Files:", the placeholder is on the template's next line. */
export function findPlaceholderBelow(codebase: Codebase, { line, lineAfter }: Fragment): LineId | undefined {
  if (lineAfter.trim() !== "") return undefined;
  const next = [line + 1, line + 2].find((id) => codebase.getText(id).trim() !== "");
  if (next === undefined || codebase.getFile(next) !== codebase.getFile(line)) return undefined;
  const text = codebase.getText(next);
  return !codebase.isCode(next) && HAS_PLACEHOLDER.test(text) && !ENDS_BRANCH.test(text) ? next : undefined;
}
