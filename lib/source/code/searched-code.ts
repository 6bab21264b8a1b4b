import { type AgentFiles, findAgentFiles } from "./agent-files";
import type { Codebase, LineId } from "./codebase";
import { DisplayCode } from "./display-code";
import type { NameLinks } from "./names";
import { RequestPath } from "./request-path";

/** Everything that is known about some code before an edit is looked for in it. */
export interface SearchedCode {
  codebase: Codebase;
  links: NameLinks;
  path: RequestPath;
  display: DisplayCode;
  agentFiles: AgentFiles;
  /** The lines that could belong to the agent, and so are worth trying a pattern on. */
  agentLines: LineId[];
}

const CONVERSATION_WORD = /^(?:messages|history|assistant|thinking|tool_?(?:use|result)s?|transcript|system_?prompt|turns)$/i;

/** These are the lines near the API call, the files that speak of conversations, and all of an agent that is not too large. */
function listAgentLines(codebase: Codebase, path: RequestPath, { likely, isCrowded }: AgentFiles): LineId[] {
  const speaking = codebase.findWordsLike(CONVERSATION_WORD).map((id) => codebase.getFile(id));
  const files = new Set([...speaking, ...(isCrowded ? [] : likely)]);
  const lines = [...files].flatMap((file) => (file.isProgram && file.role !== "test" ? codebase.listLinesOf(file) : []));
  const saysSomething = (id: LineId): boolean => /\w/.test(codebase.getText(id)) && codebase.isCode(id);
  return [...new Set([...lines, ...path.distances.keys()])].filter(saysSomething);
}

/** `stack` has the lines of the call's stack, innermost first, if it is known. */
export function studyCode(codebase: Codebase, links: NameLinks, stack: LineId[]): SearchedCode {
  const path = new RequestPath(codebase, links, stack);
  const agentFiles = findAgentFiles(codebase);
  const display = new DisplayCode(codebase, links, path, agentFiles.isCrowded);
  return { codebase, links, path, display, agentFiles, agentLines: listAgentLines(codebase, path, agentFiles) };
}
