import { hash, randomUUID } from "node:crypto";
import { asObject, type Json, type JsonObject } from "@/lib/base/json";
import { SYNTHETIC_TEXT_END } from "@/lib/log/log";
import { getMessages, isThinking } from "@/lib/model/blocks";
import { getModelRules, type ModelTable } from "@/lib/model/models";
import { listRequestBlocks } from "./conversation";
import { FillPlan, type FillSettings, TURNS_TO_FILL, type TurnProgress } from "./fill-plan";
import { listOfferedTools } from "./offered-tools";
import { createSeededRandom } from "./random";
import { SimulatedApiError } from "./refusal";
import { type AllowedPieces, chooseShape, type ReplyPiece, TRAITS } from "./reply-shapes";
import { generateSample } from "./schema-sample";
import { makeSignature, readSignature } from "./signatures";
import type { ReplyWriter } from "./simulated-api";
import { CHARACTERS_PER_TOKEN } from "./tokens";

export interface Behaviour extends FillSettings {
  seed: string;
  /** The names of the tools that the model may call. The agent really runs them, so the user must opt in to each. */
  calls: string[];
}

/** What a test run exercised. */
export interface Coverage {
  offeredTools: string[];
  calledTools: string[];
  /** The reply traits (`TRAITS`) that the agent never sent back in a later request. */
  unreplayedTraits: string[];
  /** The most messages and the most tokens in one request. A thread's continuation counts with its whole history. */
  longestHistory: { messages: number; tokens: number };
}

/** What is remembered about a reply that this model wrote. */
interface WrittenReply {
  turn: number;
  /** The rounds of tool calls since the user's last message, including this reply. */
  rounds: number;
  shape: ReplyPiece[];
  fillerTokens: number;
  /** The number of text blocks in the user's input that this reply answered. */
  userTexts: number;
}

type Position = TurnProgress & Pick<WrittenReply, "userTexts">;

const FILLER = "These words only take up room in the context. ";
/**
 * An agent that replaces its history on every round hides how long its loop has run, and would loop for ever. The model answers
 * it after `steps` times this many rounds.
 */
const LOOP_LIMIT_FACTOR = 10;

/**
 * Plays the model for an agent under test. The seed decides everything that the model says, while ids and signatures are new on
 * each run, as the API's are.
 */
export class ScriptedModel {
  private readonly runId = randomUUID();
  private replyCount = 0;
  private roundsSinceAnswer = 0;
  /** Each reply, under each of its signatures and tool call ids. */
  private readonly written = new Map<unknown, WrittenReply>();
  private readonly replayed = new Set<WrittenReply>();
  private readonly offered = new Set<string>();
  private readonly called = new Set<string>();
  private readonly longestHistory = { messages: 0, tokens: 0 };
  private readonly plan: FillPlan;
  /** The replies at which the agent ended a lengthened loop and went on to the user's next message. */
  private readonly interrupted = new Set<WrittenReply>();

  constructor(
    private readonly models: ModelTable,
    private readonly behaviour: Behaviour,
  ) {
    this.plan = new FillPlan(behaviour);
  }

  get coverage(): Coverage {
    const replayed = [...this.replayed];
    const unreplayed = Object.entries(TRAITS).filter(([, hasTrait]) => !replayed.some(({ shape }) => hasTrait(shape)));
    return {
      offeredTools: [...this.offered],
      calledTools: [...this.called],
      unreplayedTraits: unreplayed.map(([name]) => name),
      longestHistory: { ...this.longestHistory },
    };
  }

  /**
   * An agent with a step limit can fail in a lengthened loop, or never get as far as sending an answer back. Returns the
   * `longestLoop` with which to run such an agent again, or null if the lengthened loops did no harm. The first rerun stays within
   * the limit that the agent showed, and a second one has loops of the usual length.
   */
  findShorterLoop(hasCommandFailed: boolean): number | null {
    if (!this.plan.hasLengthenedLoops) return null;
    const { steps, longestLoop = 0 } = this.behaviour;
    const unanswered = [...this.written.values()].filter((reply) => this.isExtraRound(reply) && !this.replayed.has(reply));
    const lastRounds = [...this.interrupted, ...unanswered].map(({ rounds }) => rounds);
    const hasReplayedAnswer = [...this.replayed].some(({ shape }) => !shape.includes("call"));
    if (!hasCommandFailed && (lastRounds.length === 0 || hasReplayedAnswer)) return null;
    const isRerun = longestLoop < TURNS_TO_FILL;
    // One request is for the answer, and one is spare: LangGraph needs a step after the answer to end its run.
    return isRerun || lastRounds.length === 0 ? steps : Math.max(steps, Math.min(...lastRounds) - 2);
  }

  readonly write: ReplyWriter = ({ body, model, silent, promptTokens }) => {
    const number = ++this.replyCount;
    const id = `synthetic_${hash("sha256", `${this.runId}.${number}`).slice(0, 24)}`;
    if (silent) return { id, content: [], thinkingTokens: 0 };

    this.longestHistory.messages = Math.max(this.longestHistory.messages, getMessages(body).length);
    this.longestHistory.tokens = Math.max(this.longestHistory.tokens, promptTokens);
    const position = this.readPosition(body, promptTokens);
    const { turn, rounds, userTexts } = position;
    const random = createSeededRandom(`${this.behaviour.seed}.${turn}`);
    const tools = this.listToolsToCall(body, position);
    const { type, display } = asObject(body.thinking);
    const format = asObject(asObject(body.output_config).format ?? body.output_format);
    const callsAtOnce = asObject(body.tool_choice).disable_parallel_tool_use ? "one" : "several";
    const allowed: AllowedPieces = {
      thinking: this.canThink(type, model, rounds),
      calls: tools.length === 0 ? "none" : callsAtOnce,
      oneText: format.schema !== undefined,
    };
    const shape = chooseShape(turn, random, allowed);
    const fillerTokens = allowed.oneText ? 0 : this.plan.chooseFill(position, tools.length > 0);
    const padding = FILLER.repeat((fillerTokens * CHARACTERS_PER_TOKEN) / FILLER.length);
    // Padding needs a text block, so add one if the shape has none.
    if (padding && !shape.includes("text")) shape.splice(shape.indexOf("call"), 0, "text");

    const content = shape.map((piece, index): JsonObject => {
      const name = `${number}.${index + 1}`;
      const signature = makeSignature(`${id}.${index}`);
      if (piece === "redacted") return { type: "redacted_thinking", data: signature };
      if (piece === "call") return this.makeToolCall(`toolu_${id}_${index}`, this.pickTool(tools, random), random);
      if (piece !== "text") {
        const isShown = piece !== "empty" && this.showsThinking(display, model, shape[index + 1] === "call");
        const thinking = isShown ? `Synthetic thought ${name}.\n\nIt goes on.\n` : "";
        return { type: "thinking", thinking, signature };
      }
      if (allowed.oneText) return { type: "text", text: JSON.stringify(this.sample(format.schema, "the output format", random)) };
      return {
        type: "text",
        text: `${index === shape.indexOf("text") ? padding : ""}Synthetic reply ${name}${SYNTHETIC_TEXT_END}`,
      };
    });
    const reply = { turn, rounds: rounds + 1, shape, fillerTokens, userTexts };
    for (const block of content) if (block.type !== "text") this.written.set(block.id ?? readSignature(block), reply);
    // An extra round is there to add messages, and should add few tokens.
    const thinkingTokens = Math.round((200 + 600 * random()) / (this.isExtraRound(reply) ? 10 : 1));
    return { id, content, thinkingTokens: content.some(isThinking) ? thinkingTokens : 0 };
  };

  private canThink(thinkingType: Json | undefined, model: string, rounds: number): boolean {
    if (thinkingType === "between_tools") return rounds > 0;
    if (thinkingType) return thinkingType !== "disabled";
    return !getModelRules(this.models, model).legacy;
  }

  /** With "updates", only a progress note has text, and such a note comes right before a tool call. */
  private showsThinking(display: Json | undefined, model: string, precedesCall: boolean): boolean {
    const { legacy, refuses, progressInThinking } = getModelRules(this.models, model);
    if (display === "updates") return progressInThinking && precedesCall;
    // Opus 4.6, Sonnet 4.6 and earlier models summarise by default. They are the legacy models that take a thinking budget.
    return display ? display === "summarized" : legacy && !refuses.includes("thinking_budget");
  }

  private isExtraRound({ rounds, shape }: WrittenReply): boolean {
    return rounds > this.behaviour.steps && shape.includes("call");
  }

  /**
   * Works out how far the conversation has come from the last reply that it recognises, since a trimmed history has too few
   * messages.
   */
  private readPosition(body: JsonObject, promptTokens: number): Position {
    const blocks = listRequestBlocks(body);
    const knownReplies = blocks.flatMap(
      ({ block }) => this.written.get(block.type === "tool_use" ? block.id : readSignature(block)) ?? [],
    );
    for (const reply of knownReplies) this.replayed.add(reply);
    const last = knownReplies.at(-1);
    const afterLastReply = blocks.slice(blocks.findLastIndex(({ role }) => role === "assistant") + 1);
    const countNew = (type: string): number => afterLastReply.filter(({ block }) => block.type === type).length;
    const userTexts = countNew("text");
    // An agent at its step limit sends the user's next message with the last tool results. A reminder comes in every round.
    const isInterrupted = last !== undefined && this.isExtraRound(last) && userTexts > last.userTexts;
    if (isInterrupted) {
      this.interrupted.add(last);
      this.plan.noteStepLimit(last.rounds);
    }
    const replies = getMessages(body).filter(({ role }) => role === "assistant").length;
    return {
      turn: Math.max(replies, (last?.turn ?? -1) + 1),
      rounds: countNew("tool_result") > 0 && !isInterrupted ? (last?.rounds ?? replies) : 0,
      promptTokens,
      fillerTokens: [...new Set(knownReplies)].reduce((sum, { fillerTokens }) => sum + fillerTokens, 0),
      userTexts,
    };
  }

  private listToolsToCall(body: JsonObject, progress: TurnProgress): JsonObject[] {
    const { calls, steps } = this.behaviour;
    const { rounds } = progress;
    const { type, name: forced } = asObject(body.tool_choice);
    const offered = listOfferedTools(body);
    for (const name of offered.keys()) this.offered.add(name);
    const choosable = calls.filter((name) => offered.has(name) && type !== "none" && (type !== "tool" || name === forced));
    const tools = choosable.map((name) => asObject(offered.get(name)));
    if (tools.length === 0) return [];
    if (rounds >= steps && this.plan.takeExtraRound(progress, [...offered.keys()])) return tools;
    const shouldAnswer = rounds >= steps || (rounds === 0 && this.roundsSinceAnswer >= steps * LOOP_LIMIT_FACTOR);
    this.roundsSinceAnswer = shouldAnswer ? 0 : this.roundsSinceAnswer + 1;
    return shouldAnswer ? [] : tools;
  }

  /** Picks a tool at random, but calls every tool once before it calls any again. */
  private pickTool(tools: JsonObject[], random: () => number): JsonObject {
    const drawn = tools[Math.floor(random() * tools.length)];
    return tools.find(({ name }) => !this.called.has(String(name))) ?? drawn ?? {};
  }

  private makeToolCall(id: string, { name, input_schema }: JsonObject, random: () => number): JsonObject {
    const input = asObject(this.sample(input_schema, `the tool ${name}`, random));
    this.called.add(String(name));
    return { type: "tool_use", id, name, input };
  }

  private sample(schema: Json | undefined, owner: string, random: () => number): Json {
    try {
      return generateSample(schema, Math.floor(random() * 2 ** 31));
    } catch (error) {
      throw new SimulatedApiError(`The simulator cannot make a value from the schema of ${owner}: ${(error as Error).message}`);
    }
  }
}
