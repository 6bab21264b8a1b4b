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
const DISTINCTIVE_LETTERS = 32;
/** A whole text that is shorter, such as "Done.", is found in anything. */
const MIN_LETTERS = 8;
const MAX_LINES = 100;
/** Such as `<think>`. Its letters would shift the ends of a line. */
const TAG = /<\/?\w{1,20}>/g;

const keepLetters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

interface ReplyWords {
  /** The letters of each text and thinking block. */
  texts: string[];
  /** The letters of each tool call's name and input. */
  calls: string[];
  /** The first and last letters of each long line of text, by which a reply can be looked up. */
  phrases: string[];
}

function readWords(message: Message): ReplyWords {
  const blocks = blocksOf(message.read().content).map(asObject);
  const texts = blocks.flatMap((block) => asString(block.type === "thinking" ? block.thinking : block.text) ?? []);
  const calls = blocks.filter(({ type }) => isToolCall(asString(type) ?? ""));
  const lines = texts.flatMap((text) => text.replace(TAG, "\n").split("\n", MAX_LINES)).map(keepLetters);
  return {
    texts: texts.map(keepLetters).filter(({ length }) => length >= MIN_LETTERS),
    calls: calls.map(({ name, input }) => keepLetters(JSON.stringify([name, input]))),
    phrases: lines.flatMap((line) =>
      line.length < DISTINCTIVE_LETTERS ? [] : [line.slice(0, DISTINCTIVE_LETTERS), line.slice(-DISTINCTIVE_LETTERS)],
    ),
  };
}

const wordsByMessage = new WeakMap<Message, ReplyWords>();
const getWords = (message: Message): ReplyWords => remembered(wordsByMessage, message, () => readWords(message));

const listTexts = (messages: Message[]): string[] => messages.flatMap((message) => getWords(message).texts);
const listCalls = (messages: Message[]): string[] => messages.flatMap((message) => getWords(message).calls);

export const listPhrases = (messages: Message[]): string[] => [
  ...new Set(messages.flatMap((message) => getWords(message).phrases)),
];

/** Enough for a turn that stands in the reply's place: it has one of its calls, or an end of one of its texts, or is their start. */
export function sharesWords(reply: Message[], replay: Message[]): boolean {
  const replayedTexts = listTexts(replay);
  const replayedCalls = listCalls(replay);
  const all = replayedTexts.join("");
  const isLeft = (text: string): boolean =>
    all.includes(text.slice(0, DISTINCTIVE_LETTERS)) ||
    all.includes(text.slice(-DISTINCTIVE_LETTERS)) ||
    replayedTexts.some((own) => text.startsWith(own));
  return listTexts(reply).some(isLeft) || listCalls(reply).some((call) => replayedCalls.includes(call));
}

/** Needed for a turn that stands anywhere else: it has a long text of the reply whole. */
export function quotesWholeText(reply: Message[], replay: Message[]): boolean {
  const all = listTexts(replay).join("");
  return listTexts(reply).some((text) => text.length >= DISTINCTIVE_LETTERS && all.includes(text));
}
