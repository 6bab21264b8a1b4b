import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { resolvePackageFile } from "@/db/package-file";
import { gradeLeads, LABELLED_AGENTS, writeFiles } from "@/test/support/labelled-agents";
import { mediansOf, row, runCheckWith, scratch } from "./measure";

const LARGE_LINES = 100_000;

/** This project's own source, repeated. It speaks of messages, thinking and tool results everywhere, which is the slow case. */
function buildLargeRepository(): Record<string, string> {
  const root = resolvePackageFile("lib");
  const sources = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => /\.(ts|py)$/.test(name));
  const files = {};
  for (let index = 0, lines = 0; lines < LARGE_LINES; index++) {
    const name = sources[index % sources.length];
    const content = readFileSync(join(root, name), "utf8");
    files[`part${Math.floor(index / sources.length)}/${name}`] = content;
    lines += content.split("\n").length;
  }
  return files;
}

export async function locating() {
  const grades = [];
  for (const [index, agent] of LABELLED_AGENTS.entries()) {
    const folder = join(scratch, `agent-${index}`);
    writeFiles(folder, agent.files);
    grades.push(...gradeLeads(agent, JSON.parse((await runCheckWith("--json", "--source", folder, agent.log)).stdout)));
  }
  for (const grade of Object.keys(grades[0]))
    row(`Leads: ${grade}`, `${grades.filter((each) => each[grade]).length} of ${grades.length}`);

  const [agent] = LABELLED_AGENTS;
  const folder = join(scratch, "large");
  writeFiles(folder, { ...buildLargeRepository(), ...agent.files });
  const { addedMs, megabytes } = await mediansOf(5, async () => {
    const plain = await runCheckWith(agent.log);
    const located = await runCheckWith("--source", folder, agent.log);
    return { addedMs: located.ms - plain.ms, megabytes: located.megabytes };
  });
  row(`--source on ${LARGE_LINES} lines, for three findings`, `adds ${Math.round(addedMs)} ms, in ${Math.round(megabytes)} MB`);
}
