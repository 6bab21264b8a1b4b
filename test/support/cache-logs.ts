import { jsonLines } from "./read";

/** Synthetic single calls with token counts written by hand, in which every call writes its whole prompt and reads nothing. */

const MARKER = { cache_control: { type: "ephemeral" } };
const START = Date.UTC(2026, 9, 20);

interface CallOptions {
  /** Goes into every text, so that two sets of calls share no prompt. */
  word: string;
  /** The session id of every call. Without it, a server makes a session of each. */
  session?: string;
  /** What the API gives as `cache_miss_reason`. */
  reason?: string;
}

function buildCalls({ word, session, reason }: CallOptions, buildPrompt: (call: number, rules: string) => object) {
  const rules = Array.from({ length: 400 }, (_, rule) => `Follow ${word} rule ${rule} closely.`).join("\n");
  return [1, 2, 3, 4].map((call) => ({
    timestamp: START + call * 30_000,
    session,
    request: { body: { model: "claude-opus-5-5", max_tokens: 100, ...buildPrompt(call, rules) } },
    response: {
      status: 200,
      body: {
        id: `msg_${word}_${call}`,
        type: "message",
        role: "assistant",
        model: "claude-opus-5-5",
        content: [{ type: "text", text: `${word} answer ${call}` }],
        stop_reason: "end_turn",
        usage: { input_tokens: 10, cache_creation_input_tokens: 10_000, cache_read_input_tokens: 0, output_tokens: 20 },
        diagnostics: reason && { cache_miss_reason: { type: reason } },
      },
    },
  }));
}

/** The system prompt is marked, and starts with the time. */
export function clockedCalls(options: CallOptions) {
  return buildCalls(options, (call, rules) => ({
    system: [{ type: "text", text: `The ${options.word} time is 09:0${call}:00.\n${rules}`, ...MARKER }],
    messages: [{ role: "user", content: `${options.word} question ${call}` }],
  }));
}

/** The calls share their system prompt, and the only marker is on each user's own question. */
export function lateMarkedCalls(options: CallOptions) {
  return buildCalls(options, (call, rules) => ({
    system: [{ type: "text", text: rules }],
    messages: [{ role: "user", content: [{ type: "text", text: `${options.word} private question ${call}`, ...MARKER }] }],
  }));
}

export const clockedLog = (options: CallOptions) => jsonLines(clockedCalls(options));
export const lateMarkedLog = (options: CallOptions) => jsonLines(lateMarkedCalls(options));
