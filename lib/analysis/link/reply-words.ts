import { asObject, asString } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { isToolCall, toBlocks } from "@/lib/model/blocks";
import type { Message } from "../read/message";

/**
 * Recognises a reply by its words. A client that turns thinking into text, replaces ids or shortens an answer leaves no mark
 * equal to the logged reply's, but the words are still there:
 *
 *     logged     [thinking "Check the cache first."] [text "The cache is stale, so I cleared it."]
 *     replayed   [text "<think>Check the cache first.</think> The cache is stale, so I cleared it."]
 *
 * Only letters and digits are compared, because clients change markup and spacing.
 */

/** Two different replies seldom share this many letters in a row. */
const DISTINCTIVE_LETTERS = 32;
/** A shorter text, such as "Done.", would be found in anything. */
const MIN_LETTERS = 8;
const MAX_LINES = 100;
/** A tag such as `<think>`, whose letters would otherwise become part of a line's start or end. */
const TAG = /<\/?\w{1,20}>/g;

const keepLetters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

interface ReplyWords {
  /** The letters of each text and thinking block. */
  texts: string[];
  /** The letters of each tool call's name and input. */
  calls: string[];
  /** The first and the last letters of each long line of text. Replies are indexed by these. */
  phrases: string[];
}

function readWords(message: Message): ReplyWords {
  const blocks = toBlocks(message.read().content).map(asObject);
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
const getWords = (message: Message): ReplyWords => getOrCreate(wordsByMessage, message, () => readWords(message));

const listTexts = (messages: Message[]): string[] => messages.flatMap((message) => getWords(message).texts);
const listCalls = (messages: Message[]): string[] => messages.flatMap((message) => getWords(message).calls);

export const listPhrases = (messages: Message[]): string[] => [
  ...new Set(messages.flatMap((message) => getWords(message).phrases)),
];

/**
 * The weak test, for a turn that stands where the reply belongs: the turn has one of the reply's tool calls, or the start or the
 * end of one of its texts, or a text that is the start of one.
 */
export function sharesWords(reply: Message[], replay: Message[]): boolean {
  const replayedTexts = listTexts(replay);
  const replayedCalls = listCalls(replay);
  const allReplayed = replayedTexts.join("");
  const survives = (text: string): boolean =>
    allReplayed.includes(text.slice(0, DISTINCTIVE_LETTERS)) ||
    allReplayed.includes(text.slice(-DISTINCTIVE_LETTERS)) ||
    replayedTexts.some((replayedText) => text.startsWith(replayedText));
  return listTexts(reply).some(survives) || listCalls(reply).some((call) => replayedCalls.includes(call));
}

/** The strong test, for a turn that stands anywhere else: the turn contains one of the reply's long texts in full. */
export function quotesWholeText(reply: Message[], replay: Message[]): boolean {
  const all = listTexts(replay).join("");
  return listTexts(reply).some((text) => text.length >= DISTINCTIVE_LETTERS && all.includes(text));
}
