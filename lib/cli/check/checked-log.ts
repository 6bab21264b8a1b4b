import { pipeline } from "node:stream/promises";
import { LogParts } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { buildBriefReport } from "@/lib/report/brief-report";
import { omitRepeats } from "@/lib/report/omit-repeats";
import type { Report } from "@/lib/report/report-types";
import { type Survey, surveyLog } from "@/lib/report/survey";
import { toSafeJson } from "../shared/terminal";
import { foldJson } from "./fold-json";
import { streamJson } from "./json-pieces";
import type { CheckSettings } from "./options";
import { addSourceLeads, type FindCallOrigin } from "./source-leads";

/** A log that has been judged with the options of `check` or `test`. */
export interface CheckedLog {
  log: ImportedLog;
  survey: Survey;
  /** The report without the target. It is set only if there is a target. */
  asLogged: Report | undefined;
  /** Whether the JSON is to be that of `--brief`. */
  brief: boolean;
  /** The folder of `--source`, to which the findings' `sources` are relative. */
  source: string | undefined;
  /** The log is deleted when the command ends, so its name and lines are of no use to the user. */
  isTemporary?: boolean;
  /** What the hooks of `test` saw of each call, for a second search of the source. */
  findOrigin?: FindCallOrigin;
}

export async function checkLog(log: ImportedLog, settings: CheckSettings, findOrigin?: FindCallOrigin): Promise<CheckedLog> {
  const { models, target, blocks = false, framework, showSecrets } = settings;
  const parts = new LogParts(log, { models, limits: readLimitsFromEnv() });
  const options = { blocks, framework, showSecrets, gate: settings };
  const survey = surveyLog(log, parts, { target, ...options });
  const asLogged = target === null ? undefined : surveyLog(log, parts, { target: null, ...options }).report;
  if (settings.source !== undefined)
    await addSourceLeads(survey, { folder: settings.source, mask: parts.getMask({ target }), findOrigin });
  return { log, survey, asLogged, brief: settings.brief === true, source: settings.source, findOrigin };
}

/**
 * Prints the report as JSON, with `extraFields` added. It streams, as a large report can exceed the maximum length of a string.
 */
export async function printReportJson({ survey, asLogged, brief }: CheckedLog, extraFields: object = {}): Promise<void> {
  const shorten = brief ? buildBriefReport : omitRepeats<Report>;
  const json = { ...shorten(survey.report), asLogged: asLogged && shorten(asLogged), ...survey.mask.answer(extraFields) };
  // The tools through which an agent reads output cut long lines.
  const pieces = brief ? [toSafeJson(foldJson(JSON.stringify(json, null, 1)).join("\n"))] : streamJson(json);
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
