import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { SEVERITIES, type Severity, SHARE_LEVELS, type ShareLevel } from "@/lib/base/vocabulary";
import type { Allowance } from "@/lib/engine";
import type { ModelTable } from "@/lib/model/models";
import { resolveTargetModel } from "@/lib/model/models";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import { FRAMEWORK_IDS, type Framework } from "@/lib/recipes/frameworks";
import { toSafeLine } from "../shared/terminal";
import { createAllowOption } from "./allow-option";

/** The options that `check` and `test` share. */

/** The options as Commander parsed them. */
export interface CheckFlags {
  json?: boolean;
  brief?: boolean;
  blocks?: boolean;
  target?: string;
  framework?: Framework;
  failOn: Severity;
  allow?: Allowance[];
  require?: "healthy";
  showSecrets?: boolean;
  source?: string;
  sarif?: string;
  html?: string;
  level?: ShareLevel;
}

/** The options after validation, with the model table loaded and the target resolved to a model id. */
export interface CheckSettings extends Omit<CheckFlags, "target"> {
  models: ModelTable;
  target: string | null;
  allow: Allowance[];
}

export function addCheckOptions(command: Command): Command {
  return command
    .option("--json", "print the report as JSON")
    .addOption(
      new Option("--brief", "print JSON of bounded size, for a coding agent: one finding for each kind of edit")
        .implies({ json: true })
        .conflicts("blocks"),
    )
    .option("--blocks", "list every thinking block that a request sends back, with its verdict")
    .option("--target <model>", "judge and price the log as if this model had served it on a new account")
    .addOption(
      new Option("--framework <name>", "show fixes in this framework's code (default: the log's)").choices(FRAMEWORK_IDS),
    )
    .addOption(
      new Option("--fail-on <severity>", "exit with 1 for a finding of this severity or worse")
        .choices(SEVERITIES)
        .default("break"),
    )
    .addOption(new Option("--require <status>", "also exit with 1 unless the log proves that status").choices(["healthy"]))
    .addOption(createAllowOption())
    .option(
      "--show-secrets",
      "leave secrets unmasked in what is printed; leads, --html, --sarif and what goes to GitHub stay masked",
    )
    .option("--source <dir>", "name the lines in this folder that may make each edit; the source stays on this machine")
    .option("--sarif <file>", "also write the findings as SARIF 2.1.0, placed on those lines")
    .option("--html <file>", "also write the session screen as one HTML file that opens offline")
    .addOption(new Option("--level <level>", "what that file shows of the log (default: edits)").choices(SHARE_LEVELS));
}

/** Guards against `check --html *.jsonl`, where the shell makes the first log the output file. */
async function refuseToOverwriteLog(html: string, logPaths: string[]): Promise<void> {
  const isInput = logPaths.some((path) => resolve(path) === resolve(html));
  const isHtmlName = /\.html?$/i.test(html);
  const otherFile = isHtmlName ? null : await stat(html).catch(() => null);
  if (isInput || otherFile?.size)
    throw new Error(`--html would overwrite ${toSafeLine(html)}. Give it a file of its own, such as report.html.`);
}

async function requireSourceFolder(folder: string): Promise<void> {
  const entry = await stat(folder).catch(() => null);
  if (!entry?.isDirectory())
    throw new Error(`--source takes the folder of your code, and "${toSafeLine(folder)}" is not a folder.`);
}

/** Validates the options, so that a usage error is reported before any log is read or any command is run. */
export async function resolveCheckSettings(
  { target, allow = [], ...options }: CheckFlags,
  logs: string[],
): Promise<CheckSettings> {
  if (options.html === undefined && options.level)
    throw new Error("--level says what the file of --html shows. It does not limit what is printed.");
  if (options.html !== undefined) await refuseToOverwriteLog(options.html, logs);
  if (options.source !== undefined) await requireSourceFolder(options.source);
  const models = await loadModelsFromEnv();
  return { ...options, allow, models, target: target === undefined ? null : resolveTargetModel(toSafeLine(target), models) };
}
