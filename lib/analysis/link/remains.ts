import { asObject, asString } from "@/lib/base/json";
import { remembered } from "@/lib/base/maps";
import { blocksOf, isToolCall } from "@/lib/model/blocks";
import type { Message } from "../read/message";

/**
 * What is left of a reply that a client has rewritten. With its thinking turned into text, its ids replaced or its answer cut
 * short, a reply has no mark left that is equal to the logged one, but its words are still there:
 *
 *     logged     [thinking "Check the cache first."] [text "The cache is stale, so I cleared it."]
 *     replayed   [text "<think>Check the cache first.</think> The cache is stale, so I cleared it."]
 *
 * Words are compared by their letters and digits alone, as clients change markup and spacing.
 */

/** So many letters in a row are seldom shared by two replies. */
const DISTINCTIVE = 32;
/** A whole text that is shorter, such as "Done.", is found in anything. */
const SHORTEST = 8;
const MAX_LINES = 100;
/** Such as `<think>`. Its letters would shift the ends of a line. */
const TAG = /<\/?\w{1,20}>/g;

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

interface Remains {
  /** The letters of each text and thinking block. */
  texts: string[];
  /** The letters of each tool call's name and input. */
  calls: string[];
  /** The first and last letters of each long line of text, by which a reply can be looked up. */
  phrases: string[];
}

function readRemains(message: Message): Remains {
  const blocks = blocksOf(message.read().content).map(asObject);
  const texts = blocks.flatMap((block) => asString(block.type === "thinking" ? block.thinking : block.text) ?? []);
  const calls = blocks.filter(({ type }) => isToolCall(asString(type) ?? ""));
  const lines = texts.flatMap((text) => text.replace(TAG, "\n").split("\n", MAX_LINES)).map(lettersOf);
  return {
    texts: texts.map(lettersOf).filter(({ length }) => length >= SHORTEST),
    calls: calls.map(({ name, input }) => lettersOf(JSON.stringify([name, input]))),
    phrases: lines.flatMap((line) => (line.length < DISTINCTIVE ? [] : [line.slice(0, DISTINCTIVE), line.slice(-DISTINCTIVE)])),
  };
}

const known = new WeakMap<Message, Remains>();
const remainsOf = (message: Message): Remains => remembered(known, message, () => readRemains(message));

const textsIn = (messages: Message[]): string[] => messages.flatMap((message) => remainsOf(message).texts);
const callsIn = (messages: Message[]): string[] => messages.flatMap((message) => remainsOf(message).calls);

export const phrasesIn = (messages: Message[]): string[] => [
  ...new Set(messages.flatMap((message) => remainsOf(message).phrases)),
];

/** Enough for a turn that stands in the reply's place: it has one of its calls, or an end of one of its texts, or is their start. */
export function sharesWords(reply: Message[], replay: Message[]): boolean {
  const replayedTexts = textsIn(replay);
  const replayedCalls = callsIn(replay);
  const all = replayedTexts.join("");
  const isLeft = (text: string): boolean =>
    all.includes(text.slice(0, DISTINCTIVE)) ||
    all.includes(text.slice(-DISTINCTIVE)) ||
    replayedTexts.some((own) => text.startsWith(own));
  return textsIn(reply).some(isLeft) || callsIn(reply).some((call) => replayedCalls.includes(call));
}

/** Needed for a turn that stands anywhere else: it has a long text of the reply whole. */
export function quotesWholeText(reply: Message[], replay: Message[]): boolean {
  const all = textsIn(replay).join("");
  return textsIn(reply).some((text) => text.length >= DISTINCTIVE && all.includes(text));
}
