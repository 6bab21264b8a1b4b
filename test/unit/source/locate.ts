import { SourceLocator } from "@/lib/source/locator";
import { scratch } from "@/test/support/scratch";

export const text = (words: string) => ({ type: "text", text: words });
export const result = (content: string) => ({ type: "tool_result", tool_use_id: "toolu_1", content });

/** An edit with one change. Leave a side out for something that was added or removed. */
export const edit = (cause, kind: string, before?: object, after?: object, more: object = {}) => ({
  cause,
  kind,
  path: null,
  model: null,
  changes: before || after ? [{ before: before ? [before] : [], after: after ? [after] : [] }] : [],
  ...more,
});

export const DATE_EDIT = edit(
  "system_changed",
  "date",
  text("You book trains.\nToday is 2026-05-01. Tickets go on sale 90 days ahead.\nBe brief."),
  text("You book trains.\nToday is 2026-05-02. Tickets go on sale 90 days ahead.\nBe brief."),
);
export const DATE_LINE = 'PROMPT = f"Today is {date.today()}. Tickets go on sale 90 days ahead."';

export const locateIn = (folder: string, sought, mask = (words: string) => words) =>
  new SourceLocator(folder).locate(sought, mask);

/** The leads for an edit in a repository of these files. */
export const locate = (files: Record<string, string>, sought) => locateIn(scratch(files)(), sought);

export const toPlaces = (leads) => leads.map(({ file, line }) => `${file}:${line}`);

/** The one place that is marked with `◀`, and the files without the mark. */
export function unmark(marked: Record<string, string>) {
  const [file, content] = Object.entries(marked).find(([, code]) => code.includes("◀"));
  const line = content.split("\n").findIndex((code) => code.includes("◀")) + 1;
  return { files: { ...marked, [file]: content.replace(/ ?◀/, "") }, place: `${file}:${line}` };
}
