import { expect, test } from "vitest";
import { judge } from "@/test/support/judge";
import { playTraffic } from "@/test/support/random-traffic";
import { jsonLines } from "@/test/support/read";

/** Traffic that the properties of `cache-properties.test.ts` meet only once in hundreds of runs. */

const PRODUCT = { model: "claude-fable-5-1", platform: "anthropic", systemTokens: 1500, toolTokens: 600 };
const marks = (places: string[], hourMarkers = 0) => ({ markers: { places, hourMarkers } });

/** Two clients of one product. A step is the first client's, half a minute after the last, unless it says otherwise. */
async function explain(steps: object[]) {
  const client = { product: 0, hasClock: false, ...marks(["lastSystem", "automatic"]) };
  const records = playTraffic({
    products: [PRODUCT],
    clients: [client, { ...client }],
    steps: steps.map((step) => ({ client: 0, pause: "short", moves: [], calls: 1, ...step })),
  });
  const { cache, cost } = (await judge(jsonLines(records))).report;
  return { cache, reasons: cost.rewrites.map(({ reason }) => reason).sort(), disagreed: cache.reads.judged - cache.reads.agreed };
}

test("a one-hour marker inside a read does not lengthen the life of its 5-minute entry", async () => {
  const steps = [{}, marks(["lastSystem", "opening", "automatic"], 2), { pause: "overMinutes", client: 1 }];
  expect(await explain(steps)).toMatchObject({ disagreed: 0, reasons: ["cache_expired"] });
});

test("a one-hour write lengthens the life of an entry that a parallel call is writing", async () => {
  const steps = [{}, { client: 1, pause: "burst", ...marks(["lastSystem"], 1) }, { pause: "overMinutes" }];
  expect((await explain(steps)).cache.reads).toMatchObject({ judged: 3, agreed: 3 });
});

test("the parent's expired entry is not ready while another call writes it again", async () => {
  const steps = [{}, { client: 1 }, { pause: "overHour" }, { client: 1, pause: "burst" }];
  expect(await explain(steps)).toMatchObject({ disagreed: 0, reasons: ["cache_expired", "cache_parallel_writes"] });
});

test("an edit does not bear an entry that a raised lifetime would have lost anyway", async () => {
  const steps = [{}, { moves: [["addTool", 0]], ...marks(["automatic"], 1) }];
  expect((await explain(steps)).reasons).toEqual(["cache_lifetime_raised"]);
});

test("an edit does not bear an entry of the system prompt that only a marker on the tools is left to find", async () => {
  const steps = [{}, { moves: [["date", 0]], ...marks(["lastTool"]) }];
  expect((await explain(steps)).reasons).toEqual(["cache_marker_moved_back"]);
});

test("pings do not keep an entry alive that their request only read", async () => {
  const automatic = marks(["automatic"]);
  const { cache } = await explain([automatic, automatic, { ...automatic, pause: "overMinutes", moves: [["input", 0]] }]);
  const [asLogged, , , keepAlive] = cache.policies;
  expect(keepAlive.pings).toBe(1);
  expect(keepAlive.inputUsd).toBeGreaterThan(asLogged.inputUsd);
});
