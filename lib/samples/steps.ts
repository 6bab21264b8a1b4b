import type { Chore } from "./chores";
import { makeGrepOutput, makeSuiteOutput, makeTestOutput, makeTestSource, numberLines } from "./workspace";

/** One turn of the agent. A step without tool calls ends its chore. */
export interface SampleStep {
  /** The thinking text, or null if the model answers without thinking. */
  thought: string | null;
  /** How much the model thinks, where 1 is a normal turn. */
  depth: number;
  text?: string;
  calls: { name: string; input: Record<string, string>; result: string }[];
}

const callBash = (command: string, result: string): SampleStep["calls"][number] => ({ name: "bash", input: { command }, result });
const callReadFile = (path: string, text: string): SampleStep["calls"][number] => ({
  name: "read_file",
  input: { path },
  result: numberLines(text),
});

/** The turns in which the agent does a chore: find, read, reproduce, fix, verify and report. */
export function planSteps(chore: Chore, random: () => number): SampleStep[] {
  const { symbol, module, source, edit, failure, diagnosis, answer } = chore;
  const path = `src/${module}.ts`;
  const testPath = `test/${module}.test.ts`;
  const runTest = `KNOWN_BUGS=1 npx vitest run ${testPath}`;
  const checkGitLog: SampleStep = {
    thought: `Before I touch \`${symbol}\`, I want to know whether it was written this way on purpose.`,
    depth: 0.6,
    calls: [
      callBash(`git log --format=%s -3 -- ${path}`, `Move ${symbol} into its own module\nUse the shared types\nAdd ${symbol}`),
    ],
  };
  return [
    {
      thought: `This should be somewhere under src/${module.split("/")[0]}. I'll find \`${symbol}\` and its callers first.`,
      depth: 1,
      text: "I'll start by finding the code involved.",
      calls: [{ name: "grep", input: { pattern: symbol }, result: makeGrepOutput(chore) }],
    },
    {
      thought: "One definition and one caller. I can read the module and its test together.",
      depth: 0.4,
      calls: [callReadFile(path, source), callReadFile(testPath, makeTestSource(chore))],
    },
    ...(random() < 0.5 ? [checkGitLog] : []),
    {
      thought: `\`${edit[0]}\` looks suspect. There is a skipped test for this case, so I can confirm it before changing anything.`,
      depth: 1.6,
      text: "A skipped test covers this case. I'll run it to reproduce the problem.",
      calls: [callBash(runTest, makeTestOutput(chore, false))],
    },
    {
      thought: `Reproduced: ${failure}. ${diagnosis}`,
      depth: 2.4,
      text: diagnosis,
      calls: [{ name: "edit_file", input: { path, before: edit[0], after: edit[1] }, result: `Edited ${path}.` }],
    },
    { thought: null, depth: 0, calls: [callBash(runTest, makeTestOutput(chore, true))] },
    {
      thought: "That test passes now. Other modules use this code, so the whole suite and the type checker have to run too.",
      depth: 0.5,
      calls: [callBash("npx vitest run", makeSuiteOutput(random)), callBash("npx tsc --noEmit && echo ok", "ok")],
    },
    {
      thought: "Everything passes. I'll give the cause and the change, briefly.",
      depth: 0.5,
      text: `${answer} The change is in \`${path}\`, and the tests and the type checker pass.`,
      calls: [],
    },
  ];
}

/** The one turn in which the agent says where a bug probably is, and changes nothing. */
export function planTriage({ symbol, module }: Chore): SampleStep[] {
  const thought = `Going by the list of files, this belongs to src/${module.split("/")[0]}.`;
  return [{ thought, depth: 1, text: `I would start at \`${symbol}\` in \`src/${module}.ts\`.`, calls: [] }];
}
