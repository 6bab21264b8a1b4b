import { type Examination, examine, NO_MASK, type SecretMask, withMask } from "@/lib/engine";
import type { Cause } from "@/lib/engine/types";
import type { ImportedLog } from "@/lib/model/log";
import { buildReport, type Report } from "@/lib/report/json-report";
import type { CheckSettings } from "./check-options";
import { safeJson } from "./terminal";

/** A log, judged as the options of `check` ask. */
export interface Outcome {
  log: ImportedLog;
  /** With `--show-secrets` it masks nothing. */
  examination: Examination;
  /** For what is written to a file, which that option does not cover. */
  mask(): SecretMask;
  report: Report;
  /** The report without the target, where there is one. */
  asLogged: Report | undefined;
  allow: Cause[];
}

export function outcomeOf(log: ImportedLog, settings: CheckSettings): Outcome {
  const { models, target, blocks = false, framework, allow, showSecrets } = settings;
  const options = { ...log, blocks, framework };
  const masked = examine(log, { models, target });
  const examination = showSecrets ? withMask(masked, NO_MASK) : masked;
  const asLogged = target === null ? undefined : buildReport(examination.asLogged(), options);
  return { log, examination, mask: masked.mask, report: buildReport(examination, options), asLogged, allow };
}

export function outcomeJson({ examination, report, asLogged }: Outcome, more: object = {}): string {
  return safeJson(JSON.stringify({ ...report, asLogged, ...examination.mask().answer(more) }));
}

export async function writeHtmlIfAsked(
  { log, examination, mask }: Outcome,
  { html, level = "edits" }: CheckSettings,
): Promise<void> {
  if (html !== undefined) await (await import("./check-html")).writeHtml(html, level, log, withMask(examination, mask()));
}
