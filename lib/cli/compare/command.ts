import type { Command } from "commander";
import { groupBy } from "@/lib/base/maps";
import {
  type Allowance,
  assessHealth,
  checkAllowed,
  collectEvidence,
  compareRuns,
  describeFindings,
  examine,
  requireExaminable,
  tallyLog,
} from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { ModelTable } from "@/lib/model/models";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { RunEvidence } from "@/lib/protocol/results";
import { createAllowOption } from "../check/allow-option";
import { createNothingReadableError, readPaths } from "../shared/read-paths";
import { toSafeJson, toSafeLine } from "../shared/terminal";
import { type ComparedLog, formatComparison } from "./text-report";

interface CompareFlags {
  json?: boolean;
  allow?: Allowance[];
}

/** Examines one run as a log of its own, so that a rerun is never linked to the run before it. */
async function examineRun(
  path: string,
  models: ModelTable,
  allow: Allowance[],
): Promise<{ summary: ComparedLog; evidence: RunEvidence }> {
  const log = await readPaths([path]);
  if (log.requests.length === 0) throw new Error(`${toSafeLine(path)}: ${createNothingReadableError(log).message}`);
  // The log cannot be examined in parts, because a restart from a summary may continue any other conversation.
  requireExaminable(log.requests, readLimitsFromEnv());
  const examination = examine(log, { models });
  const { status } = assessHealth(examination);
  const { requests, conversations } = tallyLog(examination);
  const findings = groupBy(describeFindings(examination), (finding) => checkAllowed(examination, finding, allow).allowed);
  const allowed = new Set(findings.get(true)?.map(({ view }) => buildFingerprint(view.cause, view.kind)));
  const faults = (findings.get(false) ?? []).flatMap(({ view }) =>
    isCacheFault(view.cause) ? buildFingerprint(view.cause, view.kind) : [],
  );
  const cache = { tokens: examination.figures.cache.tokens, faults };
  return {
    summary: { path, status, requests, conversations, problems: log.problems, allowed: [...allowed], cache },
    evidence: collectEvidence(examination, findings.get(false) ?? []),
  };
}

async function runCompare(beforePath: string, afterPath: string, { json, allow = [] }: CompareFlags): Promise<void> {
  if (beforePath === "-" && afterPath === "-") throw new Error("only one of the two logs can be standard input.");
  const models = await loadModelsFromEnv();
  const before = await examineRun(beforePath, models, allow);
  const after = await examineRun(afterPath, models, allow);
  const hasAllowed = before.summary.allowed.length + after.summary.allowed.length > 0;
  const result = compareRuns({ before: [before.evidence], after: [after.evidence], hasAllowed });
  if (json) console.log(toSafeJson(JSON.stringify({ version: 1, ...result, before: before.summary, after: after.summary })));
  else console.log(formatComparison(result, before.summary, after.summary));
  process.exitCode = result.outcome === "fixed" || result.outcome === "nothing_to_fix" ? 0 : 1;
}

export function registerCompare(program: Command): void {
  program
    .command("compare")
    .description("say whether a later run shows that the causes of an earlier one are gone")
    .argument("<before>", "the earlier run: a log file or folder; - is standard input")
    .argument("<after>", "the later run")
    .option("--json", "print the result as JSON")
    .addOption(createAllowOption())
    .addHelpText(
      "after",
      "\nExit status: 0 every cause is gone and none is new; 1 otherwise; 2 nothing was readable, or the usage is wrong.",
    )
    .action(runCompare);
}
