import { asObject, type JsonObject } from "@/lib/base/json";
import { getMessages, toBlocks } from "@/lib/model/blocks";
import { type AgentClock, sendsThinkingBack } from "./agent-clock";
import { buildDatePattern, buildWeekdayPattern } from "./find-date";
import { listPromptTexts } from "./prompt-texts";

/** Reads from the agent's requests whether it saw the moved clock, and whether its prompts depend on the date. */

export interface ClockEvidence {
  /** Today's real date as a prompt had it, such as "2026-10-05", and the part of the request that held it. */
  realDate: { text: string; place: string } | null;
  /** Whether a prompt holds the current year, which may be part of a date. */
  hasYear: boolean;
  /** Whether the process that made the calls is known to have seen the moved clock. */
  wasMoved: boolean;
  /** Whether a conversation went on with a new message from the user. Many agents render their prompt only then. */
  hasSecondMessage: boolean;
}

/** Whether the request continues a conversation with a new message from the user, and not with tool results. */
function isFollowUpMessage(request: JsonObject): boolean {
  const messages = getMessages(request);
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  if (lastReply < 0 && !sendsThinkingBack(request)) return false;
  const afterLastReply = messages.slice(lastReply + 1);
  const blocks = afterLastReply.flatMap(({ content }) => toBlocks(content));
  return blocks.length > 0 && !blocks.some((block) => asObject(block).type === "tool_result");
}

export class ClockWatch {
  readonly evidence: ClockEvidence = { realDate: null, hasYear: false, wasMoved: false, hasSecondMessage: false };
  private readonly startedAt = Date.now();

  /** `clock` is null if the agent has the real time. */
  constructor(private readonly clock: AgentClock | null) {}

  /** `isFromHook` says that a start-up hook marked the request. */
  observe(request: JsonObject, isFromHook: boolean): void {
    const { evidence, clock } = this;
    const texts = listPromptTexts(request);
    const realTimes = [this.startedAt, Date.now()];
    const realDate = buildDatePattern(realTimes);
    // A moved clock comes back to today's weekday, so a weekday tells something only where no hook runs.
    const realWeekday = isFromHook ? null : buildWeekdayPattern(realTimes);
    const years = [Date.now(), clock?.now ?? Date.now()].map((time) => new Date(time).getFullYear());
    const year = new RegExp(`(?<!\\d)(?:${years.join("|")})(?!\\d)`);
    for (const { place, text } of texts) {
      const [found] = realDate.exec(text) ?? realWeekday?.exec(text) ?? [];
      if (found) evidence.realDate ??= { text: found, place };
      evidence.hasYear ||= year.test(text);
    }
    // A hook marks the calls of most clients. For the others, the moved date in a prompt is the only sign.
    if (clock && !evidence.wasMoved) {
      const movedDate = buildDatePattern([clock.now]);
      evidence.wasMoved = isFromHook || texts.some(({ text }) => movedDate.test(text));
    }
    evidence.hasSecondMessage ||= isFollowUpMessage(request);
  }
}
