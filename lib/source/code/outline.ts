import type { SourceFile } from "../files/source-file";

/**
 * Finds the structure of a file in any language: which line encloses which, and which lines define a name. A parser for each
 * language would be exact, but would know only its own language and outweigh the whole command. Formatted code shows its
 * structure by indentation, and a lead needs no more than that.
 *
 *     function buildPrompt(ticket) {      defines the function `buildPrompt`
 *       const intro = `You are Wren.      defines the value `intro`; its parent is the first line
 *     Today is ${today()}.`;              inside a string, so its parent is the line that opened the string
 *     }
 *
 * The invariant: a line's parent comes before it. A misread line may give a poor lead, and never an error.
 */

export interface Definition {
  name: string;
  type: "function" | "class" | "value";
}

export interface FileOutline {
  /** For each line, the index of the line that encloses it, or -1. */
  parents: number[];
  /** For each line, whether it continues a string that an earlier line opened. */
  isInString: boolean[];
  isComment: boolean[];
}

/** A longer string is more likely a stray quote. */
const MAX_STRING_LINES = 400;
const STRING_MARKS = ['"""', "'''", "`"];
const HEREDOC = /<<[<~-]?\s?["']?([A-Z][A-Z_]+)\b/;
const COMMENT_START = /^\s*(?:\/\/|\/\*|\*(?:\s|\/|$)|#(?![[{!]|if|define)|--(?:\s|$)|;;)/;

const hasOddCount = (line: string, mark: string): boolean => line.replaceAll("\\`", "").split(mark).length % 2 === 0;

/** If a line opens a string of several lines, returns the index of the line that closes it. */
function findStringEnd(lines: string[], start: number): number | undefined {
  const line = lines[start] as string;
  const terminator = line.includes("<<") ? HEREDOC.exec(line)?.[1] : undefined;
  const mark = STRING_MARKS.find((candidate) => line.includes(candidate) && hasOddCount(line, candidate));
  const closer = /=\s*\[\[[^\]]*$/.test(line) ? "]]" : undefined;
  if (!terminator && !mark && !closer) return undefined;
  function closes(other: string): boolean {
    if (mark) return hasOddCount(other, mark);
    return closer ? other.includes(closer) : other.trimStart().startsWith(terminator as string);
  }
  const offset = lines.slice(start + 1, start + MAX_STRING_LINES).findIndex(closes);
  return offset < 0 ? undefined : start + 1 + offset;
}

/** A line that only closes or opens a bracket, as after a long list of parameters, belongs to the statement before it. */
const CONTINUATION = /^\s*(?:[)\]}{]|end\b|where\b)/;

export function outlineFile({ lines, isProgram }: SourceFile): FileOutline {
  const outline: FileOutline = { parents: [], isInString: [], isComment: [] };
  const open: { index: number; indent: number }[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    const indent = line.search(/\S/);
    const isComment = isProgram && COMMENT_START.test(line);
    const sameLevel = CONTINUATION.test(line) ? 0 : 1;
    while (indent >= 0 && (open.at(-1)?.indent ?? -1) + sameLevel > indent) open.pop();
    outline.parents[index] = open.at(-1)?.index ?? -1;
    outline.isInString[index] = false;
    outline.isComment[index] = isComment;
    if (indent < 0 || isComment) continue;
    if (sameLevel) open.push({ index, indent });

    const opener = index;
    const end = (isProgram && findStringEnd(lines, opener)) || opener;
    const isDocString = /^\s*(?:@\w*doc\s+)?(?:"""|''')/.test(line) && /(?::|\bdo|^)\s*$/.test(lines[opener - 1] ?? "");
    outline.isComment[opener] = isProgram && isDocString;
    while (index < end) {
      index++;
      outline.parents[index] = opener;
      outline.isInString[index] = true;
      outline.isComment[index] = isDocString;
    }
  }
  return outline;
}

const NOT_A_NAME =
  /^(?:if|elif|else|for|foreach|while|until|unless|switch|match|when|case|catch|try|with|using|lock|return|await|yield|new|throw|super|do|function|func|default|import|use)$/;

/** Each expression captures the name. The first that matches decides. */
const DEFINITIONS: [Definition["type"], RegExp][] = [
  // def build(…), func (a *Agent) build(…), function M.build(…), (defn build
  [
    "function",
    /^\s*(?:[\w@()]+ ){0,4}?\(?(?:defp?|defn|fn|func|fun|function\*?|sub|proc) (?:\([^)]*\) |<[^>]*> )?(?:[\w<>]+[.:])*(\w+)/,
  ],
  [
    "class",
    /^\s*(?:[\w()]+ ){0,4}?(?:class|struct|module|defmodule|object|impl(?:<[^>]*>)?(?: \S+ for)?|extension|trait|record|enum|interface|type) (?:\w+\.)*(\w+)/,
  ],
  // module.exports = async function build(…)
  ["function", /^module\.exports = (?:async )?function\*? (\w+)/],
  ["class", /^module\.exports = class (\w+)/],
  // const build = (…) => …, exports.build = function …, build: async (…) => …
  [
    "function",
    /^\s*(?:\w+ ){0,3}(?:\w+\.)*(\w+)(?:: [^=]{1,80})? ?[=:] ?(?:async )?(?:function\b|lambda\b|->|\w+ =>|\([^()]*\)(?::[^=]{1,80})? =>|\($|$(?<==))/,
  ],
  // private List<Message> build(…) {, async build(…) {, build() {
  [
    "function",
    /^\s*(?:[\w<>[\],.?*&]+ ){0,6}[*#]?(\w+)(?:<[^>]*>)?\([^()]*(?:\([^()]*\)[^()]*)?\)(?:(?::| throws) [^=;]{1,120})? ?(?:\{|=>(?: |$))/,
  ],
  ["function", /^\s*(?:public|private|protected|internal|static|async) (?:[\w<>[\],.?()]+ ){0,6}(\w+)(?:<[^>]*>)?\(/],
  // const INTRO = …, intro: …, "intro": …, 'intro' => …, @intro "…"
  [
    "value",
    /^\s*(?:- )?(?:[\w<>[\],.?]+ ){0,5}?[$@%:"']?(?:\w+\.)*([A-Za-z_][\w-]*)["']?(?::\s?[^=:"'`]{1,80}?)?\s*(?::=|=(?![=~])|:(?!:))/,
  ],
  // @intro "…", var intro string
  ["value", /^\s*(?:@|var )(\w+) /],
];

/** Definitions are short, and the expressions above backtrack. */
const MAX_DEFINITION_LENGTH = 200;

/** The name that a line defines, if any. In a file that is no program, every name is a key. */
export function readDefinition(line: string, isProgram: boolean): Definition | undefined {
  const start = line.trim().slice(0, MAX_DEFINITION_LENGTH);
  for (const [type, expression] of DEFINITIONS) {
    const name = isProgram || type === "value" ? expression.exec(start)?.[1] : undefined;
    if (name && !NOT_A_NAME.test(name)) return { name, type };
  }
  return undefined;
}
