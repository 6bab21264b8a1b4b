import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatCsv } from "@/components/charts/chart-table";
import { SHARE_LEVELS } from "@/lib/base/vocabulary";
import { answerQuery } from "@/lib/engine";
import { GrowingFile } from "@/lib/import/growing-file";
import { explainOwnExport } from "@/lib/import/own-exports";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { buildDigest } from "@/lib/report/share/digest";
import { formatMarkdown } from "@/lib/report/share/markdown";
import { Agent, changeDate } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { read } from "@/test/support/read";

const HEALTHY = String(new Agent().turns(3).log);
const BROKEN = String(
  new Agent({ system: [{ type: "text", text: "Other.\nToday is 2026-10-05." }] }).turns(2).edit(changeDate).turn().log,
);

const { view, examination } = await judge(BROKEN);
const digestAt = (level) => buildDigest(async (query) => (query.kind === "view" ? view : answerQuery(examination, query)), level);
const { report } = await read(BROKEN);

test.each([
  ...(await Promise.all(
    SHARE_LEVELS.map(async (level) => ["session that Prefixscope exported", JSON.stringify(await digestAt(level))]),
  )),
  ["Markdown summary", formatMarkdown(await digestAt("full"))],
  ["JSON report", JSON.stringify(report)],
  ["JSON report", JSON.stringify(report, null, 2)],
  ["CSV", await formatCsv({ columns: ["Turn", "Model", "Effort", "Output tokens"], rows: [[1, "claude-fable-5-1", "high", 9]] })],
])("a %s is explained, and is no gap beside a log", async (words, content) => {
  expect((await read(content)).problems).toMatchObject([{ message: expect.stringContaining(words) }]);
  const beside = await read({ "agent.jsonl": HEALTHY, "saved.jsonl": content });
  expect([beside.report.status, beside.problems.length, beside.sources[1].passedOver]).toEqual(["healthy", 1, 0]);
});

test("every chart's CSV is recognised", () => {
  const sources = readdirSync("components", { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => readFileSync(`components/${name}`, "utf8"));
  const charts = sources.filter((source) => source.includes("csvName="));
  const headings = sources.flatMap(
    (source) =>
      /columns: \[\s*((?:"[^"]*",?\s*)+)/
        .exec(source)?.[1]
        .match(/[^",\s][^"]*/g)
        .join() ?? [],
  );
  // One chart's first column depends on how it is grouped.
  expect([charts.length - headings.length, headings.filter((heading) => !explainOwnExport(heading))]).toEqual([1, []]);
  expect(explainOwnExport("Model,Turns,Output tokens,Extra tokens (estimate)")).toContain("CSV");
});

test("a log that was joined to a report is still read, and its damage is still a gap", async () => {
  const log = await read(`${JSON.stringify(await digestAt("edits"))}\n${BROKEN.slice(0, -40)}`);
  expect([log.requests.length, log.report.status]).toEqual([2, "unknown"]);
});

test("a report in a followed folder is explained, and is no gap", () => {
  const file = new GrowingFile("report.json", readLimitsFromEnv());
  file.write(Buffer.from(JSON.stringify(report, null, 2)));
  expect([file.end().takeProblems().length, file.takePieces()]).toEqual([1, []]);
});
