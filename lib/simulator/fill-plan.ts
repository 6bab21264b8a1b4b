import { CONTEXT_WINDOW } from "./simulated-api";

/**
 * Makes an agent's history grow until the agent trims it, whether its window counts tokens or messages.
 *
 * Filler text reaches a window of tokens. A window of 40 messages needs more turns, and four questions with three rounds of tool
 * calls each make only 32 messages. So the tool loops at the start of a conversation get extra rounds, until the conversation has
 * had more than 100 messages.
 *
 * Invariant: each question adds as much filler as it would in a loop of the usual length. Extra rounds have none, and the filler
 * of the last usual round moves to the answer to make room for them. Otherwise a single loop could outgrow a window of tokens that
 * it used to fit, and an agent that trims whole questions would be left with no message.
 */

export interface FillSettings {
  /** The number of rounds of tool calls before the model gives its answer. */
  steps: number;
  /** The number of tokens of filler text to add to each reply. */
  fill: number;
  /** The most rounds that a loop may be lengthened to. Without it, every loop has `steps` rounds. */
  longestLoop?: number;
}

/** The rounds in a loop where `--steps` is not given. */
export const DEFAULT_STEPS = 3;
/** With its answer, a loop of this many rounds stays within the default step limits of LangChain and OpenAI's Agents SDK. */
export const CAUTIOUS_LOOP = 7;

/** Where a request stands in its conversation. */
export interface TurnProgress {
  /** The number of replies so far, including any that the agent has trimmed away. */
  turn: number;
  /** The rounds of tool calls since the user's last message. */
  rounds: number;
  promptTokens: number;
  /** How many of `promptTokens` are filler. */
  fillerTokens: number;
}

/** A turn is two messages, so this many turns pass a window of 100 messages. */
export const TURNS_TO_FILL = 52;
/** Bounds the time that a test suite of many conversations takes. Each set of tools has its own share, as a subagent has its own. */
const MAX_EXTRA_ROUNDS = 3 * TURNS_TO_FILL;
/** Large tool results fill the context by themselves, and extra rounds of them would overflow it. */
const MAX_OWN_TOKENS = 200_000;
/** Filler leaves this much of the context window free, and `TOKENS_PER_TURN` more for each turn that `TURNS_TO_FILL` still needs. */
const SPARE_TOKENS = 50_000;
const TOKENS_PER_TURN = 2000;

export class FillPlan {
  private longestLoop: number;
  private readonly extraRounds = new Map<string, number>();

  constructor(private readonly settings: FillSettings) {
    this.longestLoop = settings.longestLoop ?? 0;
  }

  get hasLengthenedLoops(): boolean {
    return this.extraRounds.size > 0;
  }

  /** Whether a loop that has had its usual rounds gets one more. If so, the round is charged to `toolNames`. */
  takeExtraRound({ turn, rounds, promptTokens, fillerTokens }: TurnProgress, toolNames: string[]): boolean {
    const key = toolNames.toSorted().join();
    const taken = this.extraRounds.get(key) ?? 0;
    const isTooLarge = promptTokens - fillerTokens > MAX_OWN_TOKENS;
    if (!this.wantsRound(turn, rounds) || taken >= MAX_EXTRA_ROUNDS || isTooLarge) return false;
    this.extraRounds.set(key, taken + 1);
    return true;
  }

  /** Keeps later loops, with their answer, within the number of requests after which the agent ended a loop by itself. */
  noteStepLimit(requests: number): void {
    this.longestLoop = Math.min(this.longestLoop, requests - 1);
  }

  /** The tokens of filler for the next reply. Close to the end of the context window there are none. */
  chooseFill({ turn, rounds, promptTokens }: TurnProgress, callsTools: boolean): number {
    const { steps, fill } = this.settings;
    const room = CONTEXT_WINDOW - promptTokens - SPARE_TOKENS - TOKENS_PER_TURN * Math.max(0, TURNS_TO_FILL - turn);
    if (room < 0 || (callsTools && rounds >= steps)) return 0;
    if (callsTools) return rounds === steps - 1 && this.wantsRound(turn + 1, steps) ? 0 : fill;
    // This repeats the decision of the loop's last usual round, which was `rounds - steps + 1` turns ago.
    const isOwedFiller = rounds >= steps && this.wantsRound(turn - (rounds - steps), steps);
    return isOwedFiller && room > fill ? 2 * fill : fill;
  }

  private wantsRound(turn: number, rounds: number): boolean {
    return rounds < this.longestLoop && turn < TURNS_TO_FILL;
  }
}
