import { posix } from "node:path";
import { sumBy } from "@/lib/base/maps";
import type { SourceFile } from "../files/source-file";
import type { Codebase } from "./codebase";

/** Finds the part of a repository that is the agent. In a large one, most files that speak of "messages" mean some other kind. */

export interface AgentFiles {
  /** The files that use the API's own words, and the others in their folders. In a small repository, all files. */
  likely: Set<SourceFile>;
  /** The agent is itself large, or is a library, so that code which looks like any edit is everywhere. */
  isCrowded: boolean;
}

const SMALL_LINE_COUNT = 10_000;
const API_WORD = /^(?:assistant|anthropic|claude|tool_?(?:use|result|call)s?|system_?prompt|llm)$/i;

export function findAgentFiles(codebase: Codebase): AgentFiles {
  const { files } = codebase;
  const isLibrary = files[0]?.dependency !== undefined;
  if (isLibrary || codebase.lineCount <= SMALL_LINE_COUNT) return { likely: new Set(files), isCrowded: isLibrary };
  const speaking = new Set(codebase.findWordsLike(API_WORD).map((id) => codebase.getFile(id)));
  const programs = [...speaking].filter(({ isProgram, role }) => isProgram && role !== "test");
  const folders = new Set(programs.map(({ path }) => posix.dirname(path)));
  return {
    likely: new Set(files.filter(({ path }) => folders.has(posix.dirname(path)))),
    isCrowded: sumBy(programs, ({ lines }) => lines.length) > SMALL_LINE_COUNT / 2,
  };
}
