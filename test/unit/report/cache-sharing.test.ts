import { describe, expect, test } from "vitest";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { answerQuery } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { listQueryTiers } from "@/lib/report/file/wanted-answers";
import { type Ask, limitToLevel } from "@/lib/report/share/at-level";
import { buildDigest } from "@/lib/report/share/digest";
import { formatMarkdown } from "@/lib/report/share/markdown";
import { writeAgentTask } from "@/lib/view/finding/agent-task";
import { clockedLog, lateMarkedLog } from "@/test/support/cache-logs";
import { CANARY } from "@/test/support/canary-log";
import { judge } from "@/test/support/judge";
import { sampleLog } from "@/test/support/sample-logs";
import { showFindings } from "@/test/support/shown-finding";

async function share(log: string, level: ShareLevel) {
  const { examination, view: fullView } = await judge(log);
  const answer = async (query) => (query.kind === "view" ? fullView : answerQuery(examination, query));
  const ask = limitToLevel(answer as Ask, level, BUILT_IN_MODELS, new Error("refused"));
  const digest = await buildDigest(ask, level);
  const { view } = digest;
  const requests = await Promise.all(view.requests.map((_, requestIndex) => ask({ kind: "request", requestIndex })));
  const edits = await Promise.all(view.edits.map((_, editIndex) => ask({ kind: "edit", editIndex })));
  const markdown = formatMarkdown(digest);
  return { view, requests, markdown, everything: JSON.stringify([digest, requests, edits, markdown]) };
}

describe("a share level", () => {
  test.each([
    ["a clock in a shared prompt", "structure", false, clockedLog],
    ["a clock in a shared prompt", "edits", true, clockedLog],
    ["two users' questions", "structure", false, lateMarkedLog],
    ["two users' questions", "edits", false, lateMarkedLog],
    ["two users' questions", "full", true, lateMarkedLog],
  ] as const)("quotes %s at %s: %s", async (_, level, quotes, makeLog) => {
    const { view, everything } = await share(makeLog({ word: CANARY }), level);
    expect(view.edits).toHaveLength(1);
    expect(everything.includes(CANARY)).toBe(quotes);
  });

  test.each([
    ["system_changed", "system_changed"],
    [CANARY, "(not shown)"],
  ])("below full shows the API's reason %s as %s, beside the markers", async (reason, shown) => {
    const { view, requests } = await share(clockedLog({ word: "shop", reason }), "structure");
    expect(view.cost.cache.apiReasons).toEqual([{ reason: shown, requests: 4 }]);
    expect(requests[1].cache).toMatchObject({ apiReason: shown, markers: [{ path: "system.0" }] });
  });
});

describe("the Markdown summary", () => {
  test("has a cache fault's diff, cost and fix, and no verdict on thinking that was never sent back", async () => {
    const { markdown } = await share(clockedLog({ word: "shop", reason: "system_changed" }), "full");
    for (const part of [
      "| Missed cache reads (estimate) | about 30,000 |",
      "| … A prompt that many calls share varies near its start | about 30,000 |",
      "**Cache cost.** About 30,000 tokens of missed cache reads",
      "An earlier call in another conversation",
      "- The shop time is 09:01:00.",
      "+ The shop time is 09:02:00.",
      "**Fix.** Take what varies",
      "agreed with usage on 4 of 4 reads",
      "`system_changed` on 4 requests",
    ])
      expect(markdown).toContain(part);
    expect(markdown).not.toMatch(/reported nothing about thinking|lifetime/);
  });

  test("lists causes of rewrites that add up to the total", async () => {
    const { markdown } = await share(sampleLog("model-switch"), "structure");
    const rows = [...markdown.matchAll(/^\| (?:Cache rewrites|…)[^|]*\| ([\d,]+) /gm)];
    const [total, ...causes] = rows.map(([, tokens]) => Number(tokens.replaceAll(",", "")));
    expect(causes).toHaveLength(2);
    expect(causes[0] + causes[1]).toBe(total);
  });

  test("compares lifetimes where another is advised", async () => {
    expect((await share(sampleLog("cache-pauses"), "structure")).markdown).toMatch(/1 hour ≈ .*A lifetime of 1 hour would save/);
  });
});

test("a coding agent's task for a cache fault has its diff and cost, and is proved by check", async () => {
  const [task] = (await showFindings(clockedLog({ word: "shop" }))).map(writeAgentTask);
  for (const part of ["## The fault", "09:01:00", "09:02:00", "It cost about 30,000", "The shop time is", "check --fail-on note"])
    expect(task).toContain(part);
  expect(task).not.toMatch(/## The edit|signs each thinking block|prefixscope (compare|test)/);
});

test("a report file stores the pane that it opens on before any other", async () => {
  const { view } = await judge(sampleLog("cache-pauses"));
  const requestIndex = view.requests.findIndex(({ rewrittenTokens }) => rewrittenTokens);
  expect(listQueryTiers(view)[0][0]).toEqual({ kind: "request", requestIndex });
});
