import { truncateSync, writeFileSync } from "node:fs";
import { asObject, type JsonObject } from "@/lib/base/json";
import { getMessages, isThinking, toBlocks } from "@/lib/model/blocks";
import { buildDatePattern, buildMonthPattern } from "./find-date";
import { listPromptTexts } from "./prompt-texts";

/**
 * The clock that the start-up hooks show to the agent.
 *
 * Problem: a run takes seconds, so a date that is rendered for each request looks like one that was stored. So the clock jumps past
 * midnight as soon as a conversation has thinking that a new date would break.
 *
 * The clock also starts a few days ahead. Today's real date in a prompt then shows that the agent read a clock which no hook reaches,
 * such as that of the `date` command or of a database.
 */

/** Longer than the day on which daylight saving time ends, so that each step crosses a midnight in every time zone. */
export const CLOCK_STEP_MS = 25 * 3_600_000;
const STEPS_AT_START = 3;
const STEPS_IN_MONTH = 30;

export function sendsThinkingBack(request: JsonObject): boolean {
  const continuesThread = asObject(request.thread).type === "continue";
  return continuesThread || getMessages(request).some(({ content }) => toBlocks(content).some(isThinking));
}

export class AgentClock {
  private steps = STEPS_AT_START;

  /** The hooks read the number of steps from the size of `file`. */
  constructor(private readonly file: string) {
    writeFileSync(file, Buffer.alloc(this.steps));
  }

  get now(): number {
    return Date.now() + this.steps * CLOCK_STEP_MS;
  }

  /** Call this before the reply is sent, so that the agent's next look at the clock finds the new day. */
  advanceAfter(request: JsonObject, reply: JsonObject): void {
    if (sendsThinkingBack(request) || !toBlocks(reply.content).some(isThinking)) return;
    this.steps += this.showsOnlyMonth(request) ? STEPS_IN_MONTH : 1;
    truncateSync(this.file, this.steps);
  }

  /** "It is October 2026" changes only at the end of a month, so the clock must jump that far. */
  private showsOnlyMonth(request: JsonObject): boolean {
    const month = buildMonthPattern(this.now);
    const date = buildDatePattern([this.now]);
    return listPromptTexts(request).some(({ text }) => month.test(text) && !date.test(text));
  }
}
