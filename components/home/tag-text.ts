import type { TagChanges } from "@/lib/log/tags";

export function tagsIn(text: string): string[] {
  return [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean);
}

/** What a person changed in a field that showed `shown`. A tag that a script set can hold commas, and stays whole. */
export function tagChangesOf(shown: string[], text: string): TagChanges {
  const typed = tagsIn(text);
  const kept = shown.filter((tag) => tagsIn(tag).every((piece) => typed.includes(piece)));
  const known = kept.flatMap(tagsIn);
  return { addTags: typed.filter((tag) => !known.includes(tag)), removeTags: shown.filter((tag) => !kept.includes(tag)) };
}
