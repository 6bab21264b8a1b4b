import { type Codebase, type CodeUnit, dropStrings, type LineId, listRange } from "./codebase";
import type { NameLinks } from "./names";

/**
 * Measures how far each line is from the call to the API, in steps from a name to its definition.
 *
 * Code that edits the history and code that merely displays it look alike: both may say `messages.slice(-4)`. What tells them
 * apart is that the agent's loop calls the first, while only `main` calls the second. So this file climbs from the API call to its
 * callers, and then descends into whatever each of them uses. A line that is never reached has no distance.
 */

export type Distances = Map<LineId, number>;

/** How a call is spelled, from the surest sign to the least. The first that the code has is used. */
const API_CALLS = [
  /v1\/messages|messages\s*(?:\(\))?\s*(?:\.|->|::)\s*(?:create|stream|new|parse|tool ?runner)|anthropic.version|\b(?:converse|invoke model)(?: stream)?(?: command)?\(/,
  /\b(?:generate text|stream text|chat anthropic|a?completion)\(|\bmax tokens\b/,
];
const API_WORD =
  /^(?:messages|anthropic|converse\w*|invoke_?model\w*|generateText|streamText|ChatAnthropic|a?completion|max_?tokens)$/i;
const PASSES_MESSAGES = /\bmessages["']?(?::| =>|=) ?[\w$@]/;
const PASSES_SETUP = /\b(?:system|max tokens)["']?(?::| =>|=) ?[\w$@]/;
const REQUEST_LINES = 4;
/** A caller that speaks of these builds the request, and is not just one that starts the agent. */
const CARRIES_CONVERSATION = /\b(?:assistant|messages|history|system|tools|tool use|tool result)\b/;

const MAX_DISTANCE = 6;
/** Bounds the work in a large repository, where common names connect everything. */
const MAX_CALLERS = 60;
const MAX_DEFINITIONS = 600;
const MAX_DEFINITION_LINES = 400;
const MIN_CERTAINTY = 0.4;

/** Visits starting lines and whatever they lead to, nearest first. Returns the distance of each visited line. */
function explore(starts: Distances, limit: number, listNext: (line: LineId) => [LineId, number][]): Distances {
  const visited: Distances = new Map();
  // Distances are multiples of a half, so a list for each is a priority queue.
  const queues: LineId[][] = Array.from({ length: MAX_DISTANCE * 2 + 1 }, () => []);
  for (const [line, distance] of starts) queues[distance * 2]?.push(line);
  for (const [index, queue] of queues.entries()) {
    for (const line of queue) {
      if (visited.has(line) || visited.size >= limit) continue;
      visited.set(line, index / 2);
      for (const [next, step] of listNext(line)) queues[index + step * 2]?.push(next);
    }
  }
  return visited;
}

export class RequestPath {
  /** The first line of each function that calls the API, directly or through others. */
  private readonly callers: Distances;
  readonly distances: Distances;

  /** `stack` has the lines of a real call's stack. Without one, the call is looked for by its spelling. */
  constructor(
    private readonly codebase: Codebase,
    private readonly links: NameLinks,
    stack: LineId[],
  ) {
    const [call, ...outerFrames] = stack;
    const starts: Distances = new Map(outerFrames.map((line) => this.toCaller(line)));
    for (const line of call === undefined ? this.findApiCalls() : [call]) starts.set(codebase.getUnit(line).first, 0);
    this.callers = explore(starts, MAX_CALLERS, (line) => this.listCallers(line));
    this.distances = this.descend(this.callers);
  }

  /** Whether the function calls the API, directly or through others. */
  isCaller({ first }: CodeUnit): boolean {
    return this.callers.has(first);
  }

  private findApiCalls(): LineId[] {
    const { codebase } = this;
    const lines = codebase.findWordsLike(API_WORD).filter((id) => codebase.getFile(id).role !== "test");
    const callsBySign = API_CALLS.map((call) =>
      lines.filter((id) => call.test(codebase.getSpelledText(id)) && codebase.isCode(id)),
    );
    return [...(callsBySign.find((calls) => calls.length > 0) ?? []), ...lines.filter((id) => this.buildsRequest(id))];
  }

  /** A client may keep its address far from its call. A line that passes `messages` beside `system` is found all the same. */
  private buildsRequest(id: LineId): boolean {
    const { codebase } = this;
    const near = listRange(id - REQUEST_LINES, id + REQUEST_LINES);
    return (
      PASSES_MESSAGES.test(codebase.getSpelledText(id)) &&
      near.some((line) => PASSES_SETUP.test(codebase.getSpelledText(line))) &&
      codebase.isCode(id) &&
      codebase.getDefinition(codebase.getUnit(id).first)?.type === "function"
    );
  }

  private listLines(first: LineId): LineId[] {
    return listRange(first, Math.min(this.codebase.findLastEnclosed(first), first + MAX_DEFINITION_LINES));
  }

  /** The function that holds a line, and the length of the step up to it. */
  private toCaller(line: LineId): [LineId, number] {
    const { first } = this.codebase.getUnit(line);
    const carriesConversation = this.listLines(first).some((id) => CARRIES_CONVERSATION.test(this.codebase.getSpelledText(id)));
    return [first, carriesConversation ? 0.5 : 1.5];
  }

  private listCallers(definition: LineId): [LineId, number][] {
    const { codebase } = this;
    const { name = "", type } = codebase.getDefinition(definition) ?? {};
    // A string may interpolate a constant, but a function's name in a string is only a word.
    const isCalledAt = (line: LineId): boolean => type !== "function" || dropStrings(codebase.getText(line)).includes(name);
    return this.links
      .findUses(definition)
      .filter(({ line, certainty }) => certainty >= MIN_CERTAINTY && codebase.getFile(line).role !== "test" && isCalledAt(line))
      .map(({ line }) => this.toCaller(line));
  }

  private descend(starts: Distances): Distances {
    const listUsed = (first: LineId): [LineId, number][] => {
      // Naming a class does not run all of its methods.
      if (this.codebase.getDefinition(first)?.type === "class")
        return this.listLines(first)
          .filter((line) => this.codebase.getParent(line) === first)
          .map((line) => [line, 1.5]);
      return this.listLines(first)
        .flatMap((line) => this.links.listUsedNames(line).flatMap((name) => this.links.findDefinitions(name, line)))
        .flatMap(({ line, certainty }): [LineId, number][] =>
          certainty >= MIN_CERTAINTY ? [[line, certainty > 0.8 ? 1 : 1.5]] : [],
        );
    };
    const distances: Distances = new Map();
    for (const [first, distance] of explore(starts, MAX_DEFINITIONS, listUsed)) {
      if (this.codebase.getDefinition(first)?.type === "class") continue;
      for (const line of this.listLines(first)) if (!distances.has(line)) distances.set(line, distance);
    }
    return distances;
  }
}
