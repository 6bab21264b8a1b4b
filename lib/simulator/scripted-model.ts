import { hash, randomUUID } from "node:crypto";
import { asObject, type Json, type JsonObject } from "@/lib/base/json";
import { SYNTHETIC_TEXT_END } from "@/lib/log/log";
import { isThinking, messagesIn } from "@/lib/model/blocks";
import { type ModelTable, rulesOf } from "@/lib/model/models";
import { type SentBlock, sentBlocks } from "./conversation";
import { offeredTools } from "./offered-tools";
import { CHARACTERS_PER_TOKEN } from "./prompt";
import { seededRandom } from "./random";
import { SimulatedApiError } from "./refusal";
import { type Allowed, type Piece, shapeOf, TRAITS } from "./reply-shapes";
import { sampleOf } from "./schema-sample";
import { signatureFor, signatureOf } from "./signatures";
import type { Writer } from "./simulated-api";

export interface Behaviour {
  seed: string;
  /** The only tools that it calls, since the agent really runs them. */
  calls: string[];
  /** Rounds of tool calls before it answers. */
  steps: number;
  /** Tokens of text to add to each reply. */
  fill: number;
}

/** What a run did and did not meet. */
export interface Coverage {
  offeredTools: string[];
  calledTools: string[];
  /** The traits that no reply had which was later sent back. */
  unreplayedTraits: string[];
}

interface Written {
  turn: number;
  /** Of tool calls since the user spoke, this reply's included. */
  rounds: number;
  shape: Piece[];
}

const FILLER = "These words only take up room in the context. ";
/** An agent that replaces its history on every round hides how long its loop has run. It is answered after so many times `steps`. */
const PATIENCE = 10;

/** Plays the model for an agent under test. The seed decides all that it says, but ids and signatures are new on each run, like the API's. */
export class ScriptedModel {
  private readonly run = randomUUID();
  private replies = 0;
  private roundsSinceAnswer = 0;
  /** By each signature and call id of the reply. */
  private readonly written = new Map<unknown, Written>();
  private readonly replayed = new Set<Written>();
  private readonly offered = new Set<string>();
  private readonly called = new Set<string>();

  constructor(
    private readonly models: ModelTable,
    private readonly behaviour: Behaviour,
  ) {}

  get coverage(): Coverage {
    const unreplayed = Object.entries(TRAITS).filter(([, has]) => ![...this.replayed].some(({ shape }) => has(shape)));
    return { offeredTools: [...this.offered], calledTools: [...this.called], unreplayedTraits: unreplayed.map(([name]) => name) };
  }

  readonly write: Writer = ({ body, model, silent }) => {
    const number = ++this.replies;
    const id = `synthetic_${hash("sha256", `${this.run}.${number}`).slice(0, 24)}`;
    if (silent) return { id, content: [], thinkingTokens: 0 };

    const { turn, rounds } = this.progressOf(body);
    const random = seededRandom(`${this.behaviour.seed}.${turn}`);
    const tools = this.toolsToCall(body, rounds);
    const { type, display } = asObject(body.thinking);
    const format = asObject(asObject(body.output_config).format ?? body.output_format);
    const allowed: Allowed = {
      thinking: type === "between_tools" ? rounds > 0 : type ? type !== "disabled" : !rulesOf(this.models, model).legacy,
      calls: tools.length === 0 ? "none" : asObject(body.tool_choice).disable_parallel_tool_use ? "one" : "several",
      oneText: format.schema !== undefined,
    };
    const shape = shapeOf(turn, random, allowed);
    const padding = FILLER.repeat((this.behaviour.fill * CHARACTERS_PER_TOKEN) / FILLER.length);
    // A reply with no text has nowhere to put the padding.
    if (padding && !allowed.oneText && !shape.includes("text")) shape.splice(shape.indexOf("call"), 0, "text");

    const content = shape.map((piece, at): JsonObject => {
      const [name, signature] = [`${number}.${at + 1}`, signatureFor(`${id}.${at}`)];
      if (piece === "redacted") return { type: "redacted_thinking", data: signature };
      if (piece === "call") return this.call(`toolu_${id}_${at}`, this.nextOf(tools, random), random);
      if (piece !== "text") {
        const thinking = piece === "empty" || display === "omitted" ? "" : `Synthetic thought ${name}.\n\nIt goes on.\n`;
        return { type: "thinking", thinking, signature };
      }
      if (allowed.oneText) return { type: "text", text: JSON.stringify(this.sample(format.schema, "the output format", random)) };
      return { type: "text", text: `${at === shape.indexOf("text") ? padding : ""}Synthetic reply ${name}${SYNTHETIC_TEXT_END}` };
    });
    const reply = { turn, rounds: rounds + 1, shape };
    for (const block of content) if (block.type !== "text") this.written.set(block.id ?? signatureOf(block), reply);
    return { id, content, thinkingTokens: content.some(isThinking) ? Math.round(200 + 600 * random()) : 0 };
  };

  /** By the last reply that it knows, since a trimmed history no longer shows how far the conversation is. */
  private progressOf(body: JsonObject): Omit<Written, "shape"> {
    const blocks = sentBlocks(body);
    const known = blocks.flatMap(
      ({ block }) => this.written.get(block.type === "tool_use" ? block.id : signatureOf(block)) ?? [],
    );
    for (const reply of known) this.replayed.add(reply);
    const fresh = blocks.slice(blocks.findLastIndex(({ role }) => role === "assistant") + 1);
    const isResult = ({ block }: SentBlock): boolean => block.type === "tool_result";
    const replies = messagesIn(body).filter(({ role }) => role === "assistant").length;
    return {
      turn: Math.max(replies, (known.at(-1)?.turn ?? -1) + 1),
      rounds: fresh.some(isResult) ? (known.at(-1)?.rounds ?? replies) : 0,
    };
  }

  private toolsToCall(body: JsonObject, rounds: number): JsonObject[] {
    const { calls, steps } = this.behaviour;
    const { type, name: forced } = asObject(body.tool_choice);
    const offered = offeredTools(body);
    for (const name of offered.keys()) this.offered.add(name);
    const choosable = calls.filter((name) => offered.has(name) && type !== "none" && (type !== "tool" || name === forced));
    const tools = choosable.map((name) => asObject(offered.get(name)));
    if (tools.length === 0) return [];
    const answers = rounds >= steps || (rounds === 0 && this.roundsSinceAnswer >= steps * PATIENCE);
    this.roundsSinceAnswer = answers ? 0 : this.roundsSinceAnswer + 1;
    return answers ? [] : tools;
  }

  /** Each tool has its turn before any is called again. */
  private nextOf(tools: JsonObject[], random: () => number): JsonObject {
    const drawn = tools[Math.floor(random() * tools.length)];
    return tools.find(({ name }) => !this.called.has(String(name))) ?? drawn ?? {};
  }

  private call(id: string, { name, input_schema }: JsonObject, random: () => number): JsonObject {
    const input = asObject(this.sample(input_schema, `the tool ${name}`, random));
    this.called.add(String(name));
    return { type: "tool_use", id, name, input };
  }

  private sample(schema: Json | undefined, owner: string, random: () => number): Json {
    try {
      return sampleOf(schema, Math.floor(random() * 2 ** 31));
    } catch (error) {
      throw new SimulatedApiError(`The simulator cannot make a value from the schema of ${owner}: ${(error as Error).message}`);
    }
  }
}
