import { SDK_CONTENT_OFF } from "@/lib/import/formats/anthropic-spans";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import { type Caller, requireMember } from "../caller";
import { getRuntime } from "../runtime";

/**
 * What `/v1/traces` has received since this server process started. An exporter hardly reports what the server refuses, so the
 * dashboard shows it. The figures are in memory: each of several servers has its own.
 */
export interface TraceIntake extends SpanCounts {
  /** Batches that were refused whole. */
  refusedBatches: number;
  /** Why a span or a batch was last refused, if that was recent. It holds no text from a span. */
  problem: string | null;
}

type TraceCounts = Omit<TraceIntake, "problem">;

const RECENT_MS = 15 * 60_000;

export const getSpanCounts = (): SpanCounts => getRuntime().traceCounts;

/** The Anthropic SDK writes spans without content beside those of any tracer. They are a problem only until a call is read. */
function isWorthShowing(problem: string): boolean {
  return getSpanCounts().calls === 0 || !problem.endsWith(SDK_CONTENT_OFF.problem);
}

export function countBatch(counts: Partial<TraceCounts>, problems: string[]): void {
  const runtime = getRuntime();
  for (const name of Object.keys(counts) as (keyof TraceCounts)[]) runtime.traceCounts[name] += counts[name] ?? 0;
  if (problems.some(isWorthShowing)) runtime.latestTraceProblems = { messages: problems, at: Date.now() };
}

export function getTraceIntake(caller: Caller): TraceIntake {
  requireMember(caller);
  const { traceCounts, latestTraceProblems: latest } = getRuntime();
  const recentProblems = latest && Date.now() - latest.at < RECENT_MS ? latest.messages : [];
  return { ...traceCounts, problem: recentProblems.filter(isWorthShowing).join(" ") || null };
}
