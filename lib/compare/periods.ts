import type { Period } from "@/lib/protocol/results";

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const DAY_MS = 24 * 60 * MINUTE_MS;

/**
 * Whether a new second, minute or day begins during a period. 10:00:59 to 10:01:02 crosses a boundary of `MINUTE_MS`.
 * Boundaries are counted from the time `origin`, so a day can begin at another zone's midnight.
 */
export function crossesBoundary({ from, to }: Period, intervalMs: number, origin = 0): boolean {
  return Math.floor((from - origin) / intervalMs) < Math.floor((to - origin) / intervalMs);
}
