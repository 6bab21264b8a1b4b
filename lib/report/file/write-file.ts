import { ValueTable } from "@/lib/base/value-table";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { buildAnswerKey, type ReportFile } from "@/lib/protocol/report-file";
import type { PaneQuery, TranscriptPage } from "@/lib/protocol/session-detail";
import { isAllowedAtLevel } from "@/lib/protocol/share-levels";
import type { Ask } from "../share/at-level";
import { listQueryTiers } from "./wanted-answers";

/**
 * Writes the session screen as one HTML file that opens offline. The file holds the screen's code, and stored answers to the
 * queries that the screen would send to a server. Every answer has been limited to the file's share level.
 */

/** The build writes the screen's code and styles here, with `DATA_PLACEHOLDER` where the answers go. */
export const TEMPLATE_PATH = "dist/report.html";
const DATA_PLACEHOLDER = "<!--report-data-->";

/**
 * No more panes are added once either limit is passed. The first keeps the file small enough for a ticket, and the second bounds
 * the time to write it.
 */
const MAX_CHARACTERS = 7_000_000;
const MAX_VALUES = 1_000_000;
/** Each diff walks a whole history, so their number is limited too. The findings' own diffs, in the first tier, do not count. */
const MAX_DIFFS: Partial<Record<PaneQuery["kind"], number>> = { edit: 1000, block: 1000, compare: 500 };

export interface FileOptions extends Pick<ReportFile, "level" | "target" | "problems"> {
  /** The number of conversations that the file omits. */
  leftOut?: number;
  template: string;
  signal?: AbortSignal;
}

async function readWholeTranscript(ask: Ask, query: Extract<PaneQuery, { kind: "transcript" }>): Promise<TranscriptPage> {
  const { total, messages } = await ask(query);
  while (messages.length < total) messages.push(...(await ask({ ...query, offset: messages.length })).messages);
  return { total, offset: 0, messages };
}

/** One session, as logged or for the target, whose answers are being collected. */
interface SessionInFile {
  ask: Ask;
  /** Maps the key of each query to its answer's entry in the `ValueTable`. */
  answers: Record<string, number>;
  tiers: PaneQuery[][];
}

/**
 * Listing every replayed block of every request would be quadratic. So a request's answer lists only the blocks that the API
 * named, unless the request's transcript is stored, which needs them all.
 */
async function addPane(table: ValueTable, { ask, answers }: SessionInFile, query: PaneQuery): Promise<void> {
  if (query.kind !== "transcript") {
    answers[buildAnswerKey(query)] = table.add(await ask(query.kind === "request" ? { ...query, reportedOnly: true } : query));
    return;
  }
  const request: PaneQuery = { kind: "request", requestIndex: query.requestIndex, target: query.target };
  answers[buildAnswerKey(query)] = table.add(await readWholeTranscript(ask, query));
  answers[buildAnswerKey(request)] = table.add(await ask(request));
}

/** Adds one tier at a time across all sessions, so that a long session cannot use up the room of the others. */
async function addPanes(table: ValueTable, sessions: SessionInFile[], level: ShareLevel, signal?: AbortSignal): Promise<void> {
  const diffsLeft = { ...MAX_DIFFS };
  for (const tier of sessions[0]?.tiers.keys() ?? []) {
    for (const session of sessions) {
      for (const query of session.tiers[tier] ?? []) {
        signal?.throwIfAborted();
        if (table.characters > MAX_CHARACTERS || table.valuesSeen > MAX_VALUES) return;
        if (!isAllowedAtLevel(level, query.kind) || buildAnswerKey(query) in session.answers) continue;
        const left = diffsLeft[query.kind];
        if (left === 0) continue;
        if (left !== undefined && tier > 0) diffsLeft[query.kind] = left - 1;
        await addPane(table, session, query);
      }
    }
  }
}

/** Returns the HTML. Each of `asks` answers for one session, and must already be limited to the level. */
export async function buildReportFile(
  asks: Ask[],
  { template, level, target, problems, leftOut = 0, signal }: FileOptions,
): Promise<string> {
  const table = new ValueTable();
  const sessions: ReportFile["sessions"] = [];
  const collected: SessionInFile[] = [];
  for (const ask of asks) {
    const answers: SessionInFile["answers"] = {};
    sessions.push(answers);
    for (const model of target ? [target, undefined] : [undefined]) {
      const view = await ask({ kind: "view", target: model });
      answers[buildAnswerKey({ kind: "view", target: model })] = table.add({ ...view, targets: target ? [target] : [] });
      const tiers = listQueryTiers(view).map((tier) => tier.map((query) => ({ ...query, target: model })));
      collected.push({ ask, answers, tiers });
    }
  }
  await addPanes(table, collected, level, signal);

  const head: Omit<ReportFile, "entries"> = { level, target, problems, leftOut, sessions };
  // The table is JSON text already, so it is spliced in before the closing brace.
  const data = `${JSON.stringify(head).slice(0, -1)},"entries":${table.serialise()}}`;
  // Inside a script element, only `<` can end the text or begin a comment, so escaping it is enough.
  return template.replace(DATA_PLACEHOLDER, () => data.replaceAll("<", "\\u003c"));
}
