import { ValueTable } from "@/lib/base/value-table";
import type { ShareLevel } from "@/lib/model/vocabulary";
import { answerKey, type ReportFile } from "@/lib/protocol/report-file";
import type { PaneQuery, TranscriptPage } from "@/lib/protocol/session-detail";
import { levelAllows } from "@/lib/protocol/share-levels";
import type { Ask } from "../share/at-level";
import { wantedAnswers } from "./wanted-answers";

/** The session screen as one HTML file. It holds nothing but answers that its level has passed. */

/** Where the build leaves the screen's code and styles, and the place in it for the data. */
export const TEMPLATE_PATH = "dist/report.html";
const DATA_PLACE = "<!--report-data-->";

/** Past either, no further pane is added. One bounds the file, to fit a ticket, and the other the time to write it. */
const MAX_CHARACTERS = 7_000_000;
const MAX_VALUES = 1_000_000;
/** Each diff walks a whole history. Those of the first rank, which are the findings' own, do not count. */
const MAX_DIFFS: Partial<Record<PaneQuery["kind"], number>> = { edit: 1000, block: 1000, compare: 500 };

export interface FileOptions extends Pick<ReportFile, "level" | "target" | "problems"> {
  leftOut?: number;
  template: string;
  signal?: AbortSignal;
}

async function wholeTranscript(ask: Ask, query: Extract<PaneQuery, { kind: "transcript" }>): Promise<TranscriptPage> {
  const { total, messages } = await ask(query);
  while (messages.length < total) messages.push(...(await ask({ ...query, offset: messages.length })).messages);
  return { total, offset: 0, messages };
}

interface Wanted {
  ask: Ask;
  answers: Record<string, number>;
  ranks: PaneQuery[][];
}

/** Over all requests, the replayed blocks grow with the square. Only a transcript needs those that the API did not name. */
async function addPane(table: ValueTable, { ask, answers }: Wanted, query: PaneQuery): Promise<void> {
  if (query.kind !== "transcript") {
    answers[answerKey(query)] = table.add(await ask(query.kind === "request" ? { ...query, reportedOnly: true } : query));
    return;
  }
  const request: PaneQuery = { kind: "request", requestIndex: query.requestIndex, target: query.target };
  answers[answerKey(query)] = table.add(await wholeTranscript(ask, query));
  answers[answerKey(request)] = table.add(await ask(request));
}

/** Rank by rank over all sessions, so that a long one does not use up the room of the others. */
async function addPanes(table: ValueTable, sessions: Wanted[], level: ShareLevel, signal?: AbortSignal): Promise<void> {
  const room = { ...MAX_DIFFS };
  for (const rank of sessions[0]?.ranks.keys() ?? []) {
    for (const session of sessions) {
      for (const query of session.ranks[rank] ?? []) {
        signal?.throwIfAborted();
        if (table.characters > MAX_CHARACTERS || table.valuesSeen > MAX_VALUES) return;
        if (!levelAllows(level, query.kind) || answerKey(query) in session.answers) continue;
        const left = room[query.kind];
        if (left === 0) continue;
        if (left !== undefined && rank > 0) room[query.kind] = left - 1;
        await addPane(table, session, query);
      }
    }
  }
}

/** Each `Ask` answers for one session, and has the level applied already. */
export async function reportFile(
  asks: Ask[],
  { template, level, target, problems, leftOut = 0, signal }: FileOptions,
): Promise<string> {
  const table = new ValueTable();
  const sessions: ReportFile["sessions"] = [];
  const wanted: Wanted[] = [];
  for (const ask of asks) {
    const answers: Wanted["answers"] = {};
    sessions.push(answers);
    for (const model of target ? [target, undefined] : [undefined]) {
      const view = await ask({ kind: "view", target: model });
      answers[answerKey({ kind: "view", target: model })] = table.add({ ...view, targets: target ? [target] : [] });
      wanted.push({ ask, answers, ranks: wantedAnswers(view).map((rank) => rank.map((query) => ({ ...query, target: model }))) });
    }
  }
  await addPanes(table, wanted, level, signal);

  const head: Omit<ReportFile, "entries"> = { level, target, problems, leftOut, sessions };
  const data = `${JSON.stringify(head).slice(0, -1)},"entries":${table.json()}}`;
  // Inside a script element, only `<` can end the text or begin a comment.
  return template.replace(DATA_PLACE, () => data.replaceAll("<", "\\u003c"));
}
