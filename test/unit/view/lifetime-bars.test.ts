import { describe, expect, it } from "vitest";
import { buildLifetimeBars } from "@/lib/view/lifetime-bars";

function price(...amounts: number[]) {
  return (["as_logged", "5m", "1h", "keep_alive"] as const).map((policy, index) => ({
    policy,
    inputUsd: amounts[index] ?? null,
    ...(policy === "keep_alive" && { pings: 52 }),
  }));
}

describe("the bars of the lifetime chart", () => {
  it("tells small sums apart, and marks all but the logged cost as estimates", () => {
    const { bars, gap } = buildLifetimeBars(price(0.01, 0.01, 0.0125, 0.0075));
    expect(gap).toBeNull();
    expect(bars.map(({ label, price, note, isEstimate }) => [label, price, note, isEstimate])).toEqual([
      ["As logged", "$0.0100", "", false],
      ["5 minutes", "≈ $0.0100", "the same", true],
      ["1 hour", "≈ $0.0125", "25% more", true],
      ["5 minutes with pings", "≈ $0.0075", "25% less · 52 pings", true],
    ]);
    expect(bars.map(({ share }) => share.toFixed(1))).toEqual(["0.8", "0.8", "1.0", "0.6"]);
  });

  it("shows large sums in cents", () => {
    expect(buildLifetimeBars(price(1234.567, 2, 3, 4)).bars[0]?.price).toBe("$1,234.57");
  });

  it("says whether the times or the prices are missing", () => {
    expect(buildLifetimeBars(price(0.5))).toEqual({ bars: [], gap: expect.stringContaining("lacks the time") });
    expect(buildLifetimeBars(price())).toEqual({ bars: [], gap: expect.stringContaining("known price") });
  });
});
