/** What a tag may be, for the server and for the commands that send one. */

export const MAX_TAGS = 20;
const MAX_TAG_LENGTH = 50;

export const TOO_MANY_TAGS = `A session can have at most ${MAX_TAGS} tags.`;

/** Why this trimmed text is no tag, or null where it is one. */
export function tagFault(tag: string): string | null {
  if (tag === "") return "A tag cannot be empty.";
  if (tag.length > MAX_TAG_LENGTH) return `A tag can have at most ${MAX_TAG_LENGTH} characters.`;
  return /[\p{Cc}\p{Cs}]/u.test(tag) ? "A tag must be one line of text." : null;
}

/** Said as a difference, so that a tag which someone else set meanwhile stays. */
export interface TagChanges {
  addTags: string[];
  removeTags: string[];
}

export function changeTags(tags: string[], { addTags, removeTags }: TagChanges): string[] {
  return [...new Set([...tags.filter((tag) => !removeTags.includes(tag)), ...addTags])];
}
