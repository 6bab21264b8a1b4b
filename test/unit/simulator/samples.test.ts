import { describe, expect, it } from "vitest";
import { examine } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { EFFORTS } from "@/lib/model/api-terms";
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
  clock: ["broken", "system_changed"],
};

async function examined(id: string) {
  const log = await readLogs([{ name: id, bytes: new Blob([sampleLog(id)]).stream() }]);
  expect(log.problems).toEqual([]);
  return examine(log, { models });
}

describe.each(SAMPLES)("the sample $id", ({ id }) => {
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

  it("rewrites the cache only where a finding says why", async () => {
    const { cost, findings } = buildView(await examined(id), []);
    const explained = new Set<string>([...findings.map(({ cause }) => cause), "model_changed", "cache_expired"]);
    expect(cost.rewrites.filter(({ reason }) => !explained.has(reason))).toEqual([]);
    expect(cost.rewrittenTokens > 0).toBe(STORIES[id]?.[0] !== "healthy");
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
