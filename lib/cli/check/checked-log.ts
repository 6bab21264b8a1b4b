import { pipeline } from "node:stream/promises";
import { LogParts } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import type { Report } from "@/lib/report/report-types";
import { type Survey, surveyLog } from "@/lib/report/survey";
import { streamJson } from "./json-pieces";
import type { CheckSettings } from "./options";
import { addSourceLeads, type FindCallOrigin } from "./source-leads";

/** A log that has been judged with the options of `check` or `test`. */
export interface CheckedLog {
  log: ImportedLog;
  survey: Survey;
  /** The report without the target. It is set only if there is a target. */
  asLogged: Report | undefined;
}

export async function checkLog(log: ImportedLog, settings: CheckSettings, findOrigin?: FindCallOrigin): Promise<CheckedLog> {
  const { models, target, blocks = false, framework, allow, showSecrets } = settings;
  const parts = new LogParts(log, { models, limits: readLimitsFromEnv() });
  const options = { blocks, framework, allow, showSecrets };
  const survey = surveyLog(log, parts, { target, ...options });
  const asLogged = target === null ? undefined : surveyLog(log, parts, { target: null, ...options }).report;
  if (settings.source !== undefined) await addSourceLeads(survey, settings.source, findOrigin);
  return { log, survey, asLogged };
}

/**
 * Prints the report as JSON, with `extraFields` added. It streams, as a large report can exceed the maximum length of a string.
 */
export async function printReportJson({ survey, asLogged }: CheckedLog, extraFields: object = {}): Promise<void> {
  const pieces = streamJson({ ...survey.report, asLogged, ...survey.mask.answer(extraFields) });
  await pipeline(pieces, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // A reader such as `head` closed the pipe early. That is not an error, and the exit status must still reflect the log.
    if (error.code !== "EPIPE") throw error;
  });
  console.log();
}

export async function writeHtmlIfAsked({ survey }: CheckedLog, { html, level = "edits" }: CheckSettings): Promise<void> {
  if (html === undefined) return;
  // Loaded on demand, so that a plain `check` starts faster.
  const { writeHtml } = await import("./html-report");
  await writeHtml(html, level, survey);
}
