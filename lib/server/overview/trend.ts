import { type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { STATUSES, type Status } from "@/lib/base/vocabulary";

export interface Trend {
  unit: "day" | "week" | "month" | "year";
  /**
   * The number of sessions by status for each day, week, month or year, from the first session to the last. Empty steps are
   * included.
   */
  steps: ({ from: string; to: string } & Record<Status, number>)[];
}

const MS_PER_DAY = 86_400_000;

/** Keeps the chart to about 60 steps at most. */
function chooseUnit(days: number): Trend["unit"] {
  if (days <= 60) return "day";
  if (days <= 60 * 7) return "week";
  return days <= 60 * 30 ? "month" : "year";
}

export async function loadTrend(source: SQL, days: { first: string; last: string } | null): Promise<Trend> {
  if (!days) return { unit: "day", steps: [] };
  const unit = chooseUnit((Date.parse(days.last) - Date.parse(days.first)) / MS_PER_DAY);
  const first = sql`${days.first}::text::date`;
  const last = sql`${days.last}::text::date`;
  const length = sql.raw(`interval '1 ${unit}'`);
  const counts = STATUSES.map(
    (status) => sql`coalesce(sum(sessions) filter (where key = ${status}), 0)::float8 as ${sql.identifier(status)}`,
  );
  const steps = await database().execute<Trend["steps"][number]>(sql`
    select greatest(step::date, ${first})::text as "from", least((step + ${length})::date - 1, ${last})::text as "to",
      ${sql.join(counts, sql`, `)}
    from generate_series(date_trunc(${unit}, ${first}::timestamp), ${last}::timestamp, ${length}) step
    left join ${source} source on kind = 'status' and date_trunc(${unit}, day::timestamp) = step
    group by step order by step`);
  return { unit, steps: [...steps] };
}
