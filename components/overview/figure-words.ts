import { whole } from "@/lib/model/words";

/** Never rounds to all or nothing: one broken session in a thousand is not 0%. */
export function share(part: number, total: number): string {
  if (part === 0 || part === total) return part === 0 ? "0%" : "100%";
  const percent = (100 * part) / total;
  if (percent < 1) return "under 1%";
  return percent > 99 ? "over 99%" : `${Math.round(percent)}%`;
}

export function estimated(tokens: number): string {
  return tokens === 0 ? "0" : `≈ ${whole(tokens)}`;
}

/** "Dec 7" for `2026-12-07`, with the year unless it is this one. */
export function dayName(day: string): string {
  const date = new Date(day);
  const year = date.getUTCFullYear() === new Date().getUTCFullYear() ? undefined : "numeric";
  return date.toLocaleDateString("en-US", { year, month: "short", day: "numeric", timeZone: "UTC" });
}
