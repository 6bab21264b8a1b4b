import { pipeline } from "node:stream/promises";
import { LogParts } from "@/lib/engine";
import { limitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import type { Cause } from "@/lib/protocol/results";
import type { Report } from "@/lib/report/json-report";
import { type Survey, surveyLog } from "@/lib/report/survey";
import { jsonPieces } from "./json-pieces";
import type { CheckSettings } from "./options";

/** A log, judged as the options of `check` ask. */
export interface CheckedLog {
  log: ImportedLog;
  survey: Survey;
  report: Report;
  /** The report without the target, where there is one. */
  asLogged: Report | undefined;
  allow: Cause[];
}

export function checkLog(log: ImportedLog, settings: CheckSettings): CheckedLog {
  const { models, target, blocks = false, framework, allow, showSecrets } = settings;
  const parts = new LogParts(log, { models, limits: limitsFromEnv() });
  const options = { blocks, framework, showSecrets };
  const survey = surveyLog(log, parts, { target, ...options });
  const asLogged = target === null ? undefined : surveyLog(log, parts, { target: null, ...options }).report;
  return { log, survey, report: survey.report, asLogged, allow };
}

/** Prints the report as JSON, piece by piece. The report of a large log can be longer than a string may be. */
export async function printOutcomeJson({ survey, report, asLogged }: CheckedLog, more: object = {}): Promise<void> {
  const pieces = jsonPieces({ ...report, asLogged, ...survey.mask.answer(more) });
  await pipeline(pieces, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // A reader such as `head` has seen enough. The exit status still counts.
    if (error.code !== "EPIPE") throw error;
  });
  console.log();
}

export async function writeHtmlIfAsked({ survey }: CheckedLog, { html, level = "edits" }: CheckSettings): Promise<void> {
  if (html !== undefined) await (await import("./html-report")).writeHtml(html, level, survey);
}
