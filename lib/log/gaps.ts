/**
 * A gap is a call that a log is known to lack, such as a line that is cut off. The lost call may be the very one that broke, so
 * every gap becomes a doubt, and keeps a log from being called healthy.
 *
 * The capture wrapper imports this file and runs outside Node too, so the file must not import Node's modules.
 */

/** These values are stored and written into logs, so add new ones and never rename. */
export const GAP_REASONS = ["record_skipped", "file_unreadable", "span_rejected", "calls_dropped", "call_turned_away"] as const;
export type GapReason = (typeof GAP_REASONS)[number];

export interface GapFacts {
  reason: GapReason;
  /** The number of records, files or calls that were lost. */
  count: number;
  /** The file and line of the first loss. */
  file: string;
  line: number | null;
}

/** A gap, with the evidence from which `lib/analysis/link` decides which conversations it may belong to. */
export interface LogGap extends GapFacts {
  /** Identifiers that survive from the lost call and can tie it to a conversation: signatures, tool call ids and a session id. */
  clues: string[];
  /** If no clue matches, the gap may belong to the conversation of any request with these keys. Null means all requests. */
  neighbours: string[] | null;
  /** The log is uploaded in pieces, so the lost call may also belong to a conversation from an earlier piece. */
  ongoing?: boolean;
}

/** Builds a gap without clues, for when its conversations are already known. By default the gap applies to all requests. */
export function toLogGap({ reason, count, file, line }: GapFacts, neighbours: string[] | null = null): LogGap {
  return { reason, count, file, line, clues: [], neighbours };
}

/** Turns a session id into a clue. The spelling must equal the one in a request's link keys. */
export const toSessionClue = (sessionId: string): string => `session ${sessionId}`;

const REPLY_ID = /"(?:signature|tool_use_id|toolUseId)\\?"\s*:\s*\\?"([^"\\]{8,20000})\\?"/g;
const SESSION_ID = /"(?:session|session_id|sessionId|conversation_id|conversationId|x-[\w-]*session-id)"\s*:\s*"([^"\\]{1,200})"/;

/** Finds clues in the text of a record, which need not be valid JSON. Only the first two and last two ids are kept. */
export function findClues(recordText: string): string[] {
  const ids = [...recordText.matchAll(REPLY_ID)].flatMap(([, id]) => id ?? []);
  // Search only before the messages, because a `session_id` inside them is some tool's data.
  const [beforeMessages = ""] = recordText.split(/"(?:messages|content)\\?"/, 1);
  const sessionId = SESSION_ID.exec(beforeMessages)?.[1];
  return [...new Set([...(sessionId ? [toSessionClue(sessionId)] : []), ...ids.slice(0, 2), ...ids.slice(-2)])];
}

/** The JSON line that a logger writes to record that it lost calls. `lib/import/formats/gap-marks.ts` reads it. */
export function formatGapLine({ reason, count, clues, ongoing }: Omit<LogGap, "file" | "line" | "neighbours">): string {
  return `${JSON.stringify({ prefixscope: { version: 1, gap: { reason, count, clues, ongoing } } })}\n`;
}

export const isGapLine = (line: string): boolean => line.startsWith('{"prefixscope":{"version":1,"gap":');
