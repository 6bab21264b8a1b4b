import type { JsonObject } from "@/lib/base/json";
import type { Effort } from "@/lib/model/api-terms";
import { CHORES, type Chore } from "./chores";
import { buildSystemPrompt, METRICS_TOOL, TOOLS, TRACKER_TOOL } from "./workspace";

/**
 * The sample sessions that the dashboard offers. Each is a coding agent that works through some chores, while its harness makes
 * one typical mistake in building or caching requests, or none. `sample-log.ts` plays them against the simulator.
 */

export type SampleBlock =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: JsonObject }
  | { type: "tool_result"; tool_use_id: string; content: string };

export type SampleMessage = { role: "user" | "assistant"; content: SampleBlock[] };

export interface SampleRequest {
  model: string;
  /** The `prefix_mismatch_behavior` to send. Null leaves it unset, and the samples' old account then lets a mismatch through. */
  onMismatch: "error" | "drop_block" | null;
  system: string;
  tools: JsonObject[];
  messages: SampleMessage[];
}

/** The agent's state when its harness builds a request. */
export interface AgentState {
  choreIndex: number;
  /** The time of the user's latest message. */
  askedAt: Date;
  history: SampleMessage[];
}

export interface Sample {
  id: string;
  title: string;
  startsAt: string;
  model: string;
  effort: Effort;
  onMismatch: SampleRequest["onMismatch"];
  chores: Chore[];
  /** The agent only diagnoses each chore, in one call that is a conversation of its own. */
  triages?: true;
  /** The least time that the user takes between two chores, in minutes. Left out, it is one minute. */
  pauseMinutes?: number;
  /** Returns the parts of a request in which this harness differs from one that only appends messages. */
  harness?: (moment: AgentState) => Partial<SampleRequest>;
}

const { refund, webhook, paging, throttle, stock, report, search, retry } = CHORES;

function addClockToPrompt({ askedAt }: AgentState): Partial<SampleRequest> {
  return { system: buildSystemPrompt([`Current time: ${askedAt.toISOString().slice(0, 16).replace("T", " ")} UTC`]) };
}

/** After every second chore, replaces the long tool results so far with a placeholder. */
function clearOldResults({ choreIndex, history }: AgentState): Partial<SampleRequest> {
  const userMessageIndexes = history.flatMap(({ role, content }, index) =>
    role === "user" && content[0]?.type === "text" ? index : [],
  );
  const keptFrom = userMessageIndexes[choreIndex - (choreIndex % 2)] ?? 0;
  const messages = history.map(({ role, content }, index) => ({
    role,
    content: content.map((block) =>
      index < keptFrom && block.type === "tool_result" && block.content.length > 1000
        ? { ...block, content: "[Old tool result cleared]" }
        : block,
    ),
  }));
  return { messages };
}

/** Appends a reminder to the user's newest message only, so each new message removes it from the one before. */
function moveReminder({ history }: AgentState): Partial<SampleRequest> {
  const newest = history.findLast(({ role, content }) => role === "user" && content[0]?.type === "text");
  const reminder = { type: "text", text: "<reminder>Do not commit. The user reviews every change.</reminder>" } as const;
  return {
    messages: history.map((message) => (message === newest ? { ...message, content: [...message.content, reminder] } : message)),
  };
}

const lateTools = {
  model: "claude-fable-5-1",
  effort: "max",
  onMismatch: "error",
  chores: [webhook, stock, retry, paging],
} satisfies Partial<Sample>;

export const SAMPLES: Sample[] = [
  {
    id: "healthy",
    title: "Healthy: order history skips rows",
    startsAt: "2026-12-07T09:12:00Z",
    model: "claude-opus-5-5",
    effort: "medium",
    onMismatch: "drop_block",
    chores: [paging, search, report, throttle],
  },
  {
    id: "moved-reminder",
    title: "Before migrating: sign-in rate limit",
    startsAt: "2026-12-07T14:40:00Z",
    model: "claude-opus-5",
    effort: "high",
    onMismatch: null,
    chores: [throttle, retry, refund],
    harness: moveReminder,
  },
  {
    id: "clock-let-through",
    title: "Clock, let through: daily sales report",
    startsAt: "2026-12-08T10:05:00Z",
    model: "claude-sonnet-5-5",
    effort: "medium",
    onMismatch: null,
    chores: [report, paging, search],
    harness: addClockToPrompt,
  },
  {
    id: "model-switch",
    title: "Model switch: backoff for the carrier API",
    startsAt: "2026-12-08T15:31:00Z",
    model: "claude-opus-5-5",
    effort: "low",
    onMismatch: "drop_block",
    chores: [retry, throttle, report, webhook],
    harness: ({ choreIndex }) => (choreIndex === 2 ? { model: "claude-sonnet-5-5" } : {}),
  },
  {
    id: "cleared-results",
    title: "Cleared tool results: slow product search",
    startsAt: "2026-12-09T11:20:00Z",
    model: "claude-opus-5-5",
    effort: "xhigh",
    onMismatch: "drop_block",
    chores: [search, paging, stock, report, retry, throttle, refund],
    harness: clearOldResults,
  },
  {
    ...lateTools,
    id: "before-fix",
    title: "Before the fix: orders shipped twice",
    startsAt: "2026-12-10T09:47:00Z",
    harness: ({ choreIndex }) => ({ tools: [...TOOLS, ...[TRACKER_TOOL, METRICS_TOOL].slice(0, Math.ceil(choreIndex / 2))] }),
  },
  {
    ...lateTools,
    id: "after-fix",
    title: "After the fix: orders shipped twice",
    startsAt: "2026-12-11T10:15:00Z",
    harness: () => ({ tools: [...TOOLS, TRACKER_TOOL, METRICS_TOOL] }),
  },
  {
    id: "cache-clock",
    title: "Cache never read: triage of bug reports",
    startsAt: "2026-12-11T11:30:00Z",
    model: "claude-fable-5-1",
    effort: "low",
    onMismatch: "drop_block",
    chores: Object.values(CHORES),
    triages: true,
    harness: addClockToPrompt,
  },
  {
    id: "cache-pauses",
    title: "Cache expires in pauses: stock goes negative",
    startsAt: "2026-12-11T12:00:00Z",
    model: "claude-opus-5-5",
    effort: "medium",
    onMismatch: "drop_block",
    chores: [stock, refund, search, webhook, retry],
    pauseMinutes: 42,
  },
  {
    id: "clock",
    title: "Clock in the prompt: refund bug in checkout",
    startsAt: "2026-12-11T16:02:00Z",
    model: "claude-fable-5-1",
    effort: "high",
    onMismatch: "drop_block",
    chores: [refund, webhook, report, stock, paging],
    harness: addClockToPrompt,
  },
];
