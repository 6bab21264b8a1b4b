import { z } from "zod";
import { EFFORTS } from "@/lib/model/api-terms";

export const filterText = z
  .string()
  .max(300)
  .regex(/^\P{Cc}*$/u, "must be one line of text");

/** Postgres has no year 0. */
const day = z.iso.date().refine((text) => !text.startsWith("0000"), "must be a date, such as 2027-01-31");

/** The period and filters that the overview and the list share. Days are in UTC, and the period includes both `from` and `to`. */
export const scopeSchema = z
  .object({ from: day, to: day, model: filterText, effort: z.enum(EFFORTS), tag: filterText, samples: z.enum(["hide", "only"]) })
  .partial();

export type OverviewScope = z.output<typeof scopeSchema>;

/** Reads the query string of a request or a path as an action's input. Empty values are dropped, as they mean "no filter". */
export function readQueryString({ url }: Pick<Request, "url">): Record<string, string> {
  return Object.fromEntries([...new URL(url, "http://localhost").searchParams].filter(([, value]) => value !== ""));
}
