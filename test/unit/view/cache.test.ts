import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { chooseLeadingFinding, describeCacheCharges, formatCacheUsd } from "@/lib/view/cache/findings";
import { describeCacheReads, isCacheFirst } from "@/lib/view/cache/log-text";
import { describeMarkerGap, describeMarkerResult, describePredictedRead, listMarkerFacts } from "@/lib/view/cache/turn-text";
import { chooseOpeningSelection } from "@/lib/view/timeline/address";
import { buildFoldedColumns } from "@/lib/view/timeline/columns";
import { buildLegend, getEditKind } from "@/lib/view/timeline/legend";
import { buildOutline } from "@/lib/view/timeline/outline";
import { buildTokenBar, describeTokenBar } from "@/lib/view/timeline/tokens";
import { clockedLog } from "@/test/support/cache-logs";
import { judge } from "@/test/support/judge";
import { sampleLog } from "@/test/support/sample-logs";
import { drawn, printColumns } from "./drawn-view";

const NO_CHARGES = { rewrittenTokens: 0, rewriteUsd: null, missedTokens: 0, missedUsd: null };

describe("the cache row", () => {
  const usage = { outputTokens: 5, cacheReadTokens: 1000, cacheWriteTokens: 9000, uncachedTokens: 30 };

  test("splits the writes, so that the parts add up to the input", () => {
    const bar = buildTokenBar([{ ...usage, rewrittenTokens: 2000, missedWriteTokens: 4321 }], "cache");
    expect(describeTokenBar(bar)).toBe(
      "1,000 tokens read from the cache, 2,000 written again, ≈ 4,320 written again after another call (estimate), 2,679 written, 30 never cached",
    );
    expect(bar.parts.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(10_030);
  });

  test("labels a warm start and a server tool's sum, and a fold only if all its turns have the label", () => {
    const warm = { ...usage, cacheNote: "warm" };
    expect(describeTokenBar(buildTokenBar([warm], "cache"))).toMatch(/9,000 written, 30 never cached \(warm start/);
    expect(buildTokenBar([{ ...usage, cacheNote: "summed" }], "cache").note).toBe("summed");
    expect(buildTokenBar([warm, usage], "cache").note).toBeUndefined();
    expect(buildTokenBar([warm], "output").note).toBeUndefined();
  });

  test("has a legend of only what the conversation shows", () => {
    const outline = drawn("--");
    Object.assign(outline.view.requests[1], usage, { cacheNote: "warm" });
    expect(buildLegend(outline, outline.lanes[0])).toMatchObject({
      cacheParts: ["read", "written", "uncached"],
      cacheNotes: ["warm"],
    });
  });

  test("keeps the first of a run of rewrites out of a fold", () => {
    const outline = drawn("-".repeat(30));
    for (const request of outline.view.requests.slice(14)) request.rewrittenTokens = 100;
    const columns = buildFoldedColumns(outline, outline.lanes[0], new Set());
    expect(printColumns({ columns })).toBe("1 2 3 [9] 13 14 15 16 17 [10] 28 29 30");
  });
});

describe("findings about the cache", () => {
  const idle = { ...NO_CHARGES, cause: "message_edited", severity: "note" };
  const edit = { ...idle, rewrittenTokens: 840, rewriteUsd: 9 };
  const cheapFault = { ...idle, cause: "cache_marker_too_short" };
  const dearFault = { ...idle, cause: "cache_marker_missing", missedTokens: 12_345, missedUsd: 0.28 };

  test("lead in the headline's order, after any harm to thinking", () => {
    const harm = { ...idle, severity: "loss" };
    expect(chooseLeadingFinding([dearFault, harm])).toBe(harm);
    expect(chooseLeadingFinding([edit, cheapFault, dearFault])).toBe(dearFault);
    expect(chooseLeadingFinding([idle, edit])).toBe(edit);
    expect(chooseLeadingFinding([idle])).toBeUndefined();
  });

  test("show a missed read as an estimate, and a rewrite as it was measured", () => {
    expect(describeCacheCharges({ ...dearFault, rewrittenTokens: 840 })).toBe(
      "840 tokens of cache rewrites (unpriced) and about 12,300 tokens of missed cache reads ($0.28, estimate)",
    );
    expect([dearFault, edit, idle].map(formatCacheUsd)).toEqual(["≈ $0.28", "$9.00", null]);
    expect(describeCacheCharges(idle)).toBeNull();
  });

  test("open the screen on their diff, which is not called harmless", async () => {
    const { view } = await judge(clockedLog({ word: "shop" }));
    const { editIndex, findingIndex } = chooseOpeningSelection(buildOutline(view));
    expect(view.findings[findingIndex].cause).toBe("cache_prefix_varies");
    expect(getEditKind(view, editIndex)).toBe("cache_varies");
  });

  test("include an edit that harmed no thinking, but only where it lost the cache", () => {
    const { view } = drawn("-^^");
    for (const mark of view.edits) mark.harmless = true;
    Object.assign(view.findings[0], edit);
    view.requests[1].rewrittenTokens = 840;
    expect([0, 1].map((index) => getEditKind(view, index))).toEqual(["cache_lost", "harmless"]);
  });
});

describe("a turn's pane", () => {
  test("opens on the first expiry, and says what each marker found", async () => {
    const { view, examination } = await judge(sampleLog("cache-pauses"));
    const { requestIndex } = chooseOpeningSelection(buildOutline(view));
    expect(requestIndex).toBe(view.requests.findIndex(({ rewrittenTokens }) => rewrittenTokens));
    const { cache } = answerQuery(examination, { kind: "request", requestIndex });
    expect(cache.markers.map(describeMarkerResult)).toEqual(["Its entry had expired.", "Its entry had expired."]);
    expect(cache.markers.map((marker) => listMarkerFacts(marker).join(", "))).toEqual([
      expect.stringMatching(/^5 minutes, prefix of ≈\s[\d,]+0 tokens$/),
      expect.stringMatching(/^5 minutes, top-level, prefix of [\d,]+ tokens$/),
    ]);
    expect(describeMarkerGap(cache)).toBeNull();
  });

  test.each([
    ["agreed", "900 tokens. Usage shows 1,000, which agrees."],
    ["disagreed", "900 tokens. Usage shows 1,000, which does not agree."],
    ["warm", expect.stringMatching(/^900 tokens. Usage shows 1,000: a warm start.*no fault/)],
    ["summed", expect.stringMatching(/^Not judged: a server tool/)],
    ["not_judged", null],
  ])("sets a read that is %s against usage", (verdict, sentence) => {
    const cache = { verdict, predicted: { tokens: 900, estimated: false } };
    expect(describePredictedRead(cache, { cacheReadTokens: 1000 })).toEqual(sentence);
  });

  test("tells hidden markers from none", () => {
    expect(describeMarkerGap({ markers: [], markersHidden: true })).toContain("does not show the markers");
    expect(describeMarkerGap({ markers: [], markersHidden: false })).toBe("None");
  });
});

describe("the Cost tab", () => {
  test.each([
    ["cache-clock", true],
    ["cache-pauses", true],
    ["healthy", false],
    ["clock-let-through", false],
  ])("of the sample %s puts the cache first: %s", async (id, expected) => {
    expect(isCacheFirst((await judge(sampleLog(id))).view)).toBe(expected);
  });

  test("counts the reads that were not judged apart", () => {
    expect(describeCacheReads({ judged: 8, agreed: 7, warm: 1, summed: 2 })).toEqual([
      expect.stringContaining("7 of 8 reads"),
      expect.stringMatching(/^1 request had a warm start/),
      expect.stringMatching(/^2 requests ran a server tool/),
    ]);
    expect(describeCacheReads({ judged: 0, agreed: 0, warm: 0, summed: 0 })).toEqual([]);
  });
});
