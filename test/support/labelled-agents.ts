import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { resolvePackageFile } from "@/db/package-file";

/** Small synthetic agents in ten languages. Each has its files and the lines of its edits in a YAML file, beside the log of its run. */

const FOLDER = resolvePackageFile("test/fixtures/agents");

export const LABELLED_AGENTS = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => ({
    log: join(FOLDER, `synthetic-${file.replace(".yaml", ".jsonl")}`),
    ...parse(readFileSync(join(FOLDER, file), "utf8")),
  }));

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A place is written as `src/prompt.ts:5-7`. */
function isAt({ file, line }, place: string): boolean {
  const [, path, from, to] = /^(.*):(\d+)-(\d+)$/.exec(place);
  return file === path && line >= Number(from) && line <= Number(to);
}

/** For each labelled edit of an agent, how good the report's leads are. */
export function gradeLeads(agent, report) {
  return agent.findings.map(({ cause, kind, places }) => {
    const { sources } = report.findings.find((finding) => finding.cause === cause && finding.kind === kind);
    const ranks = sources.map((lead) => places.findIndex((place) => isAt(lead, place)));
    return {
      rightAmongThree: ranks.some((rank) => rank >= 0),
      bestAmongThree: ranks.includes(0),
      rightFirst: ranks[0] >= 0,
      bestFirst: ranks[0] === 0,
    };
  });
}
