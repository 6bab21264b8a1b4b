import { EXPLANATIONS } from "@/lib/import/explanations";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import { type Caller, requireMember } from "../caller";

/** What this server has been sent as OTLP since it started. An exporter keeps quiet about refusals, so people look here. */
export interface TraceIntake extends SpanCounts {
  /** Batches that were refused whole. */
  refusedBatches: number;
  /** The reason for the latest refusal of either kind, while it is recent. It holds no text from a span. */
  problem: string | null;
}

type Counts = Omit<TraceIntake, "problem">;

const RECENT_MS = 15 * 60_000;

/** Next gives each route its own copy of this module. */
const shared = globalThis as { prefixscopeTraces?: { counts: Counts; latest: { problems: string[]; at: number } | null } };
shared.prefixscopeTraces ??= { counts: { calls: 0, others: 0, rejected: 0, refusedBatches: 0 }, latest: null };
const intake = shared.prefixscopeTraces;

export const spanCounts = (): SpanCounts => intake.counts;

/** The Anthropic SDK writes spans without content beside any others, so those are a problem only while no call is read. */
const matters = (problem: string): boolean => intake.counts.calls === 0 || !problem.endsWith(EXPLANATIONS.anthropicHidden);

export function countBatch(counts: Partial<Counts>, problems: string[]): void {
  for (const name of Object.keys(counts) as (keyof Counts)[]) intake.counts[name] += counts[name] ?? 0;
  if (problems.some(matters)) intake.latest = { problems, at: Date.now() };
}

export function getTraceIntake(caller: Caller): TraceIntake {
  requireMember(caller);
  const { counts, latest } = intake;
  const recent = latest && Date.now() - latest.at < RECENT_MS ? latest.problems : [];
  return { ...counts, problem: recent.filter(matters).join(" ") || null };
}
