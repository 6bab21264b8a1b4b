/**
 * A gap is a call that a log is known to lack. The lost call may be the very one that broke, so every gap becomes a doubt
 * (`lib/engine/doubts.ts`). The capture wrapper shares this file, so it uses none of Node's modules.
 */

/** These are stored and written into logs, so add and never rename. */
export const GAP_REASONS = ["record_skipped", "file_unreadable", "span_rejected", "calls_dropped", "call_turned_away"] as const;
export type GapReason = (typeof GAP_REASONS)[number];

export interface GapFacts {
  reason: GapReason;
  /** The number of records, files or calls that were lost. */
  count: number;
  /** Where the first of them stood. */
  file: string;
  line: number | null;
}

/** A gap with what is known of the conversation that it belongs to. `lib/analysis/link/gap-owners.ts` decides which that is. */
export interface LogGap extends GapFacts {
  /** What is left of the lost call and can identify its conversation: signatures, tool call ids and a `sessionClue`. */
  clues: string[];
  /** The keys of the requests whose conversations it could belong to if no clue matches. Null stands for all requests. */
  neighbours: string[] | null;
  /** Its writer sends the log in pieces, so the lost call may also continue a piece that was sent earlier. */
  ongoing?: boolean;
}

/** For a gap whose conversations are already decided, so that it needs no clues. By default it falls on all requests. */
export function toLogGap({ reason, count, file, line }: GapFacts, neighbours: string[] | null = null): LogGap {
  return { reason, count, file, line, clues: [], neighbours };
}

/** The spelling that a session id has among a request's link keys. */
export const sessionClue = (sessionId: string): string => `session ${sessionId}`;

const REPLY_ID = /"(?:signature|tool_use_id|toolUseId)\\?"\s*:\s*\\?"([^"\\]{8,20000})\\?"/g;
const SESSION_ID = /"(?:session|session_id|sessionId|conversation_id|conversationId|x-[\w-]*session-id)"\s*:\s*"([^"\\]{1,200})"/;

/** Finds clues in the text of a record, which need not be valid JSON. The first and last few ids stand for all. */
export function findClues(recordText: string): string[] {
  const ids = [...recordText.matchAll(REPLY_ID)].flatMap(([, id]) => id ?? []);
  // Inside the messages, such a key is some tool's own.
  const [beforeMessages = ""] = recordText.split(/"(?:messages|content)\\?"/, 1);
  const sessionId = SESSION_ID.exec(beforeMessages)?.[1];
  return [...new Set([...(sessionId ? [sessionClue(sessionId)] : []), ...ids.slice(0, 2), ...ids.slice(-2)])];
}

/** The line with which a writer says in its log that it lost calls. */
export function gapLine({ reason, count, clues, ongoing }: Omit<LogGap, "file" | "line" | "neighbours">): string {
  return `${JSON.stringify({ prefixscope: { version: 1, gap: { reason, count, clues, ongoing } } })}\n`;
}

export const isGapLine = (line: string): boolean => line.startsWith('{"prefixscope":{"version":1,"gap":');
