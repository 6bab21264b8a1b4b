import { describe, expect, it } from "vitest";
import { examine } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { EFFORTS } from "@/lib/model/api-terms";
import { isCacheFault } from "@/lib/model/cache-faults";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildSummary } from "@/lib/report/build-summary";
import { buildView } from "@/lib/report/build-view";
import { SAMPLES } from "@/lib/samples/catalogue";
import { sampleLog } from "@/test/support/sample-logs";

const STORIES: Record<string, [status: string, ...causes: string[]]> = {
  healthy: ["healthy"],
  "moved-reminder": ["at_risk", "reminder_removed"],
  "clock-let-through": ["broken", "system_changed"],
  "model-switch": ["reasoning_lost", "model_switch"],
  "cleared-results": ["broken", "tool_result_changed"],
  "before-fix": ["broken", "tools_changed"],
  "after-fix": ["healthy"],
  "cache-pauses": ["healthy"],
  clock: ["broken", "system_changed"],
};

async function examined(id: string) {
  const log = await readLogs([{ name: id, bytes: new Blob([sampleLog(id)]).stream() }]);
  expect(log.problems).toEqual([]);
  return examine(log, { models });
}

describe.each(SAMPLES.filter(({ triages }) => !triages))("the sample $id", ({ id }) => {
  it("tells its story in one conversation of 20 to 60 turns", async () => {
    const { status, causes, conversations, turns } = buildSummary(await examined(id));
    expect([status, ...causes.map(({ cause }) => cause)]).toEqual(STORIES[id]);
    expect(conversations).toBe(1);
    expect(turns).toBeGreaterThanOrEqual(20);
    expect(turns).toBeLessThanOrEqual(60);
  });

  it("has reports with which the engine agrees on every block", async () => {
    const { agreement } = buildView(await examined(id), []);
    expect(agreement.disagreed).toBe(0);
    expect(agreement.predicted).toBe(agreement.reported);
    // A model that does not verify prefixes reports nothing, so it confirms no verdict.
    expect(agreement.agreed > 100).toBe(id !== "moved-reminder");
  });

  it("rewrites the cache only where a finding or a pause says why", async () => {
    const { cost, findings } = buildView(await examined(id), []);
    const explained = new Set<string>([...findings.map(({ cause }) => cause), "model_changed"]);
    if (id === "cache-pauses") explained.add("cache_expired");
    expect(cost.rewrites.filter(({ reason }) => !explained.has(reason))).toEqual([]);
    expect(cost.rewrittenTokens > 0).toBe(id !== "healthy" && id !== "after-fix");
  });

  it("has no cache fault, and is advised another lifetime only for its pauses", async () => {
    const { cost, findings } = buildView(await examined(id), []);
    expect(findings.filter(({ cause }) => isCacheFault(cause))).toEqual([]);
    expect(cost.cache.advice?.policy).toBe(id === "cache-pauses" ? "1h" : undefined);
  });
});

it("the triage sample is single calls whose clock keeps them from sharing the cache", async () => {
  const { status, conversations, findings, cost } = buildView(await examined("cache-clock"), []);
  expect([status, conversations.length, cost.cache.tokens.read]).toEqual(["untested", 8, 0]);
  expect(findings).toMatchObject([{ cause: "cache_prefix_varies", kind: "clock", occurrences: 7 }]);
});

describe.each(SAMPLES)("the log of the sample $id", ({ id }) => {
  it("has usage with which the cache model agrees on every read", async () => {
    const { cost, requests } = buildView(await examined(id), []);
    expect(cost.cache.reads.agreed).toBe(requests.filter(({ kind }) => !kind).length);
  });

  it("is the same on every run, and each request says that it is synthetic", () => {
    const log = sampleLog(id);
    expect(sampleLog(id)).toBe(log);
    for (const line of log.trim().split("\n")) expect(JSON.parse(line).request.body.system[0].text).toContain("synthetic sample");
  });
});

it("covers every effort level", () => {
  expect(new Set(SAMPLES.map(({ effort }) => effort))).toEqual(new Set(EFFORTS));
});
