import { type NotNull, sql } from "drizzle-orm";
import { bigint, boolean, date, index, type PgBigInt53BuilderInitial, pgTable, primaryKey, text } from "drizzle-orm/pg-core";

const sumColumn = (name: string): NotNull<PgBigInt53BuilderInitial<string>> => bigint(name, { mode: "number" }).notNull();

const measures = {
  sessions: sumColumn("sessions"),
  /** The number of sessions with tokens that have no price, and so are missing from the dollar sums. */
  unpriced: sumColumn("unpriced"),
  turns: sumColumn("turns"),
  blocksLost: sumColumn("blocks_lost"),
  blocksAtRisk: sumColumn("blocks_at_risk"),
  outputTokens: sumColumn("output_tokens"),
  extraOutputTokens: sumColumn("extra_output_tokens"),
  extraOutputTokensIfEnforced: sumColumn("extra_output_tokens_if_enforced"),
  extraOutputMicroUsd: sumColumn("extra_output_micro_usd"),
  rewrittenTokens: sumColumn("rewritten_tokens"),
  rewriteMicroUsd: sumColumn("rewrite_micro_usd"),
  missedTokens: sumColumn("missed_tokens").default(0),
  missedMicroUsd: sumColumn("missed_micro_usd").default(0),
  billedMicroUsd: sumColumn("billed_micro_usd"),
  agreed: sumColumn("agreed"),
  disagreed: sumColumn("disagreed"),
  /** The sessions with a priced input whose requests all have times, and those with a request that has none. */
  timedSessions: sumColumn("timed_sessions").default(0),
  untimedSessions: sumColumn("untimed_sessions").default(0),
  /** The input cost of the timed sessions, as logged and under each other cache lifetime. */
  inputMicroUsd: sumColumn("input_micro_usd").default(0),
  fiveMinuteMicroUsd: sumColumn("five_minute_micro_usd").default(0),
  oneHourMicroUsd: sumColumn("one_hour_micro_usd").default(0),
  keepAliveMicroUsd: sumColumn("keep_alive_micro_usd").default(0),
  pings: sumColumn("pings").default(0),
  readsJudged: sumColumn("reads_judged").default(0),
  readsAgreed: sumColumn("reads_agreed").default(0),
  readsWarm: sumColumn("reads_warm").default(0),
  readsSummed: sumColumn("reads_summed").default(0),
};
export type Measure = keyof typeof measures;
export const MEASURES = Object.keys(measures) as Measure[];

/**
 * Daily sums over the analysed sessions, so that the overview takes the same time however many sessions there are.
 * `lib/server/overview/rollups.ts` explains and maintains them. Money is in whole millionths of a dollar, so subtracting a
 * session leaves no rounding error.
 */
export const rollups = pgTable(
  "rollups",
  {
    /** True for samples and for runs of `prefixscope test`, which are summed apart from real sessions. */
    sample: boolean("sample").notNull(),
    /** `effort`, `model` and `tag` are the overview's filter that this row answers. An empty string means "any". */
    effort: text("effort").notNull(),
    model: text("model").notNull(),
    tag: text("tag").notNull(),
    kind: text("kind").$type<"status" | "cause" | "remainder" | "effort">().notNull(),
    /** In UTC. */
    day: date("day").notNull(),
    /** Depending on `kind`: the status, the cause's fingerprint, the reason for rewrites that have no cause, or the effort level. */
    key: text("key").notNull(),
    /** A cause's severity, or an effort level's model. Otherwise empty. */
    detail: text("detail").notNull(),
    ...measures,
  },
  (table) => [
    primaryKey({
      name: "rollups_pk",
      columns: [table.sample, table.effort, table.model, table.tag, table.kind, table.day, table.key, table.detail],
    }),
    index("rollups_emptied").on(table.day).where(sql`${table.sessions} = 0`),
  ],
);
