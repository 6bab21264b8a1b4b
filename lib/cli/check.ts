import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { CAUSE_NAMES, examine, isCause } from "@/lib/engine";
import type { Cause } from "@/lib/engine/types";
import { isListed, type ModelTable, plainModelId, rulesOf } from "@/lib/model/models";
import { SEVERITIES, type Severity, SHARE_LEVELS, type ShareLevel } from "@/lib/model/vocabulary";
import { buildReport } from "@/lib/report/json-report";
import { checkText } from "./check-text";
import { applyGate } from "./gate";
import { modelsFromEnv } from "./options";
import { nothingReadable, readPaths } from "./read-paths";
import { safeJson, safeLine } from "./terminal";

interface CheckOptions {
  json?: boolean;
  blocks?: boolean;
  target?: string;
  failOn: Severity;
  allow?: Cause[];
  require?: "healthy";
  html?: string;
  level?: ShareLevel;
}

function addCauses(list: string, earlier: Cause[] = []): Cause[] {
  const names = list.split(",");
  if (!names.every(isCause)) throw new InvalidArgumentError(`The causes are ${CAUSE_NAMES.join(", ")}.`);
  return [...earlier, ...names];
}

/** A misspelt target would be judged as an unknown model, and a gate would pass on less than it was asked to check. */
function targetModel(spelling: string, models: ModelTable): string {
  const ids = [spelling, `claude-${spelling}`].map((name) => plainModelId(models, name));
  const id = ids.find((name) => isListed(rulesOf(models, name)));
  if (id) return id;
  throw new Error(
    `the target ${safeLine(spelling)} is not in the model table. Choose from ${[...models.rules.keys()].join(", ")}, or add it with PREFIXSCOPE_MODELS.`,
  );
}

/** In `check --html *.jsonl`, the first log takes the file's place. */
async function refuseToOverwriteLog(html: string, paths: string[]): Promise<void> {
  const taken =
    paths.some((path) => resolve(path) === resolve(html)) ||
    (!/\.html?$/i.test(html) && (await stat(html).catch(() => null))?.size);
  if (taken) throw new Error(`--html would overwrite ${safeLine(html)}. Give it a file of its own, such as report.html.`);
}

async function check(
  paths: string[],
  { json, blocks = false, target, failOn, allow = [], require, html, level }: CheckOptions,
): Promise<void> {
  if (html === undefined && level)
    throw new Error("--level says what the file of --html shows. It does not limit what is printed.");
  if (html !== undefined) await refuseToOverwriteLog(html, paths);
  const models = await modelsFromEnv();
  const model = target === undefined ? null : targetModel(target, models);
  const log = await readPaths(paths);
  const examination = examine(log, { models, target: model });
  const report = buildReport(examination, { ...log, blocks });
  const asLogged = model === null ? undefined : buildReport(examine(log, { models }), { ...log, blocks });
  const verdict = applyGate(report, examination, { failOn, allow, require });

  if (json) console.log(safeJson(JSON.stringify({ ...report, asLogged })));
  if (log.requests.length === 0) throw nothingReadable(log);
  if (!json) console.log(checkText({ log, examination, report, asLogged, verdict, allow }));
  if (html !== undefined) await (await import("./check-html")).writeHtml(html, level ?? "edits", log, examination);
  process.exitCode = verdict.passed ? 0 : 1;
}

export function registerCheck(program: Command): void {
  program
    .command("check")
    .description("find the edits that break thinking blocks in logs, with no server")
    .argument("<path...>", "log files or folders; - is standard input")
    .option("--json", "print the report as JSON")
    .option("--blocks", "list the verdict of every replayed thinking block")
    .option("--target <model>", "judge and price the log as if this model had served it on a new account")
    .addOption(
      new Option("--fail-on <severity>", "exit with 1 for a finding of this severity or worse")
        .choices(SEVERITIES)
        .default("break"),
    )
    .addOption(new Option("--require <status>", "also exit with 1 unless the log proves that status").choices(["healthy"]))
    .option("--allow <cause>", "do not fail for this cause; repeat it, or separate causes with commas", addCauses)
    .option("--html <file>", "also write the session screen as one HTML file that opens offline")
    .addOption(new Option("--level <level>", "what that file shows of the log (default: edits)").choices(SHARE_LEVELS))
    .addHelpText(
      "after",
      "\nExit status: 0 passed, 1 a finding or --require fails the check, 2 nothing readable or a wrong call.",
    )
    .action(check);
}
