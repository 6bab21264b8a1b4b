import type { Command } from "commander";
import { evidenceOf, examine, fixOutcome, healthOf, requireExaminable } from "@/lib/engine";
import { limitsFromEnv } from "@/lib/log/limits";
import type { ModelTable } from "@/lib/model/models";
import { modelsFromEnv } from "@/lib/model/models-from-env";
import type { RunEvidence } from "@/lib/protocol/results";
import { nothingReadable, readPaths } from "../shared/read-paths";
import { safeJson, safeLine } from "../shared/terminal";
import { type ComparedLog, compareText } from "./text-report";

/** Each side is a log of its own, so that a rerun is never linked to the run before it. */
async function examinePath(path: string, models: ModelTable): Promise<[ComparedLog, RunEvidence]> {
  const log = await readPaths([path]);
  if (log.requests.length === 0) throw new Error(`${safeLine(path)}: ${nothingReadable(log).message}`);
  // A restart can continue any other conversation, so the log is not examined in parts.
  requireExaminable(log.requests, limitsFromEnv());
  const examination = examine(log, { models });
  const { conversations } = examination;
  const { status } = healthOf(examination);
  const side = {
    path,
    status,
    requests: examination.requests.length,
    conversations: conversations.length,
    problems: log.problems,
  };
  return [side, evidenceOf(examination)];
}

async function compare(beforePath: string, afterPath: string, { json }: { json?: boolean }): Promise<void> {
  if (beforePath === "-" && afterPath === "-") throw new Error("only one of the two logs can be standard input.");
  const models = await modelsFromEnv();
  const [before, earlier] = await examinePath(beforePath, models);
  const [after, later] = await examinePath(afterPath, models);
  const outcome = fixOutcome({ before: [earlier], after: [later] });
  console.log(json ? safeJson(JSON.stringify({ version: 1, ...outcome, before, after })) : compareText(outcome, before, after));
  process.exitCode = outcome.outcome === "fixed" || outcome.outcome === "nothing_to_fix" ? 0 : 1;
}

export function registerCompare(program: Command): void {
  program
    .command("compare")
    .description("say whether a later run shows that the causes of an earlier one are gone")
    .argument("<before>", "the earlier run: a log file or folder; - is standard input")
    .argument("<after>", "the later run")
    .option("--json", "print the result as JSON")
    .addHelpText(
      "after",
      "\nExit status: 0 every cause is gone and none is new, 1 otherwise, 2 nothing readable or a wrong call.",
    )
    .action(compare);
}
