import type { TagChanges } from "@/lib/log/tags";

export function parseTagText(text: string): string[] {
  return [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean);
}

/**
 * Compares the edited text of a tag field with the tags that it started with: ["a", "b"] edited to "b, c" adds "c" and removes
 * "a". A tag set through the API can contain commas. Such a tag is kept if all its parts are still in the text.
 */
export function diffTags(original: string[], text: string): TagChanges {
  const typed = parseTagText(text);
  const kept = original.filter((tag) => parseTagText(tag).every((piece) => typed.includes(piece)));
  const known = kept.flatMap(parseTagText);
  return { addTags: typed.filter((tag) => !known.includes(tag)), removeTags: original.filter((tag) => !kept.includes(tag)) };
}
