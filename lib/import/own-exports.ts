import { STATUS_LABELS } from "@/lib/base/vocabulary";

/**
 * Recognises, by a file's first characters, the files that Prefixscope writes and that are no log.
 *
 * People keep a report beside the log that it is about, and then check the folder. A report quotes models, roles and messages, so
 * without this its lines would pass for damaged calls, and put the log in doubt.
 */

const USE_LOG = "Import the log that it was made from.";
const USE_FULL_EXPORT = `${USE_LOG} A dashboard exports a session's log as JSON Lines at the share level "full".`;

const STATUS = Object.values(STATUS_LABELS).join("|");
/** The first columns of each chart's table. */
const CSV_HEADINGS = [
  "From,To,Broken \\(%\\)",
  "Cause,Fingerprint,Severity",
  "Cause,(?:Has a finding,)?Turns,Tokens",
  "Input,Tokens",
  "Lifetime,Basis",
  "Turn,Model,Effort,Output tokens",
  "Model,Effort,Measure",
  "Effort,Loss,Extra tokens",
  "(?:Effort|Model|Effort,Model),Turns,Output tokens",
].join("|");

const OWN_EXPORTS: [start: RegExp, explanation: string][] = [
  [
    /^\{\s*"format":\s*"prefixscope-digest"/,
    `This is a session that Prefixscope exported below the share level "full". It holds the findings, and not the requests. ${USE_FULL_EXPORT}`,
  ],
  [
    /^\{\s*"version":\s*1,\s*"untrusted":/,
    `This is Prefixscope's JSON report, which holds the findings, and not the requests. ${USE_LOG} \`prefixscope test\` saves its log with --out.`,
  ],
  [
    /^\{\s*"version":\s*1,\s*"outcome":/,
    "This is the result of `prefixscope compare` or `prefixscope confirm`, which holds no requests. Import the logs that the command read.",
  ],
  [
    /^\{\s*"\$schema":.{0,400}"driver":\s*\{\s*"name":\s*"Prefixscope"/s,
    `This is Prefixscope's SARIF report, which is for code scanning and holds no requests. ${USE_LOG}`,
  ],
  [
    /^<!doctype html>.{0,1000}<title>Prefixscope report<\/title>/s,
    `This is a Prefixscope report file. Open it in a browser to read it. To check the run again, import the log that it was made from.`,
  ],
  [
    new RegExp(`^## .*\\s+\\*\\*(?:${STATUS})\\*\\* · `),
    `This is Prefixscope's Markdown summary of a session, which holds no requests. ${USE_FULL_EXPORT}`,
  ],
  [/^## Prefixscope \w+: /, `This is Prefixscope's summary of a CI job, which holds no requests. ${USE_LOG}`],
  [/^# Fix a Prefixscope finding/, `This is a task that Prefixscope wrote for a coding agent, and holds no requests. ${USE_LOG}`],
  [
    new RegExp(`^(?:${STATUS.toUpperCase()}) {2}[\\d,]+ requests? in `),
    `This is what \`prefixscope check\` or \`prefixscope test\` printed, and holds no requests. ${USE_LOG}`,
  ],
  [
    new RegExp(`^(?:${CSV_HEADINGS})`),
    `This is the CSV of a Prefixscope chart, which holds figures and no requests. ${USE_FULL_EXPORT}`,
  ],
];

/** Says what the file is and what to use in its place. Null if the file is not one of ours. */
export function explainOwnExport(fileStart: string): string | null {
  // This removes a byte order mark too.
  const text = fileStart.trimStart();
  return OWN_EXPORTS.find(([start]) => start.test(text))?.[1] ?? null;
}
