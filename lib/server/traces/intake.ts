import type { SpanCounts } from "@/lib/import/spans/span-reader";
import { type Caller, requireMember } from "../caller";

/** What this server has been sent as OTLP since it started. An exporter keeps quiet about refusals, so people look here. */
export interface TraceIntake extends SpanCounts {
  /** Batches that were refused whole. */
  refusedBatches: number;
  /** The latest reason for either kind of refusal. It holds no text from a span. */
  lastProblem: string | null;
}

/** Next gives each route its own copy of this module. */
const shared = globalThis as { prefixscopeTraceIntake?: TraceIntake };

export function traceIntake(): TraceIntake {
  shared.prefixscopeTraceIntake ??= { calls: 0, others: 0, rejected: 0, refusedBatches: 0, lastProblem: null };
  return shared.prefixscopeTraceIntake;
}

export function countBatch(counts: Partial<Omit<TraceIntake, "lastProblem">>, problem: string): void {
  const intake = traceIntake();
  for (const name of ["calls", "others", "rejected", "refusedBatches"] as const) intake[name] += counts[name] ?? 0;
  if (problem) intake.lastProblem = problem;
}

export function getTraceIntake(caller: Caller): TraceIntake {
  requireMember(caller);
  return traceIntake();
}
