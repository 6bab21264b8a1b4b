import { type CacheUse, countCached, countPrompt, isEstimate, type Size, toKnownSize } from "./cache-use";
import { type CachePrompt, NO_KEY, type PromptPoint } from "./prompt";

/**
 * Prefixscope has no tokenizer, so it knows a prefix's size only where `usage` has given it: at the end of a read, at the last
 * marker, and at the end of the prompt. Any other point gets its share of the characters between the nearest known points.
 *
 * For example, 4,000 characters are 1,000 tokens and 10,000 characters are 2,200. The point at 7,000 characters is then about
 * 1,600 tokens, and certainly between 1,000 and 2,200.
 */

interface Anchor {
  characters: number;
  tokens: number;
}

function listAnchors({ prompt, counts, found, left }: CacheUse): Anchor[] {
  if (!counts) return [];
  const lastMarker = prompt.markers.at(-1);
  const anchors = [...found, ...left].flatMap(({ point, entry: { size } }) =>
    size && !isEstimate(size) && point.key !== NO_KEY ? { characters: point.characters, tokens: size.tokens } : [],
  );
  // Of two anchors at one point, the earlier in this list wins, and the request's own counts are the surest.
  if (lastMarker && countCached(counts) > 0)
    anchors.unshift({ characters: lastMarker.point.characters, tokens: countCached(counts) });
  return [...anchors, { characters: prompt.end.characters, tokens: countPrompt(counts) }];
}

/** The size of the request's prompt through `point`. Null if the request has no counts. */
export function measurePoint(use: CacheUse, { characters }: PromptPoint): Size | null {
  let below: Anchor = { characters: 0, tokens: 0 };
  let above: Anchor | undefined;
  for (const anchor of listAnchors(use)) {
    if (anchor.characters === characters) return toKnownSize(anchor.tokens);
    if (anchor.characters < characters && anchor.characters > below.characters) below = anchor;
    if (anchor.characters > characters && anchor.characters < (above?.characters ?? Infinity)) above = anchor;
  }
  if (!above) return null;
  const least = Math.min(below.tokens, above.tokens);
  const share = (characters - below.characters) / (above.characters - below.characters);
  return { tokens: Math.round(least + share * (above.tokens - least)), least, most: above.tokens };
}

/** An entry whose estimate is less than this many times the minimum may never have been written. */
const SURELY_ABOVE_MINIMUM = 2;

export function isSurelyAboveMinimum(size: Size, prompt: CachePrompt): boolean {
  const minimum = prompt.minimum ?? 0;
  return !isEstimate(size) || size.least >= minimum || size.tokens >= minimum * SURELY_ABOVE_MINIMUM;
}

/** Whether a read of this many tokens can have been a read of an entry of this size. */
export function fitsSize(size: Size | null, tokens: number): boolean {
  if (!size) return tokens > 0;
  return isEstimate(size) ? tokens > size.least && tokens < size.most : tokens === size.tokens;
}
