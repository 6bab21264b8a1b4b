import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";

/** A service whose calls have one turn each and no session id, so that the server makes each a session. */

export interface Service {
  /** Tells this service's prompt and replies from those of every other. */
  name: string;
  calls: number;
  secondsApart: number;
  /** Text that comes before the shared rules in `system`, such as a clock. */
  stamp?: (call: number) => string;
  /** Where the one cache marker stands. */
  marker?: "system" | "message" | "none";
  ttl?: "1h";
  model?: string;
  /** Days after the first, for its times. */
  day?: number;
}

export const RULES = Array.from({ length: 300 }, (_, n) => `Rule ${n} is to answer with care.`).join("\n");

export const clockStamp = (call: number) => `It is 09:${String(call % 60).padStart(2, "0")}:${10 + (call % 50)}.\n`;

/** One line for each call. */
export function singleCalls(service: Service): string[] {
  const { name, calls, secondsApart, stamp, marker = "system", ttl, model = "claude-sonnet-5-5", day = 0 } = service;
  const api = new SimulatedApi(BUILT_IN_MODELS);
  const toBlock = (text: string, place: string) => ({
    type: "text",
    text,
    ...(marker === place && { cache_control: { type: "ephemeral", ttl } }),
  });
  return Array.from({ length: calls }, (_, call) => {
    const body = {
      model,
      max_tokens: 1000,
      system: [toBlock(`${stamp?.(call) ?? ""}You serve ${name}.\n${RULES}`, "system")],
      messages: [{ role: "user", content: [toBlock(`Question ${call} of ${name}`, "message")] }],
    };
    const at = Date.UTC(2026, 9, 10 + day, 9) + call * secondsApart * 1000;
    const response = api.respond({ body, betas: [], at, firstByteMs: 2000 }, () => ({
      id: `${name}-${call}`,
      content: [{ type: "text", text: `Answer ${call}.` }],
    }));
    return `${JSON.stringify({ timestamp: at, request: { body }, response })}\n`;
  });
}
