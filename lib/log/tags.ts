/** The rules for session tags, shared by the server and the commands that send tags. */

export const MAX_TAGS = 20;
const MAX_TAG_LENGTH = 50;

export const TOO_MANY_TAGS = `A session can have at most ${MAX_TAGS} tags.`;

/** Returns a sentence on why this trimmed text is not a valid tag, or null if it is valid. */
export function findTagFault(tag: string): string | null {
  if (tag === "") return "A tag cannot be empty.";
  if (tag.length > MAX_TAG_LENGTH) return `A tag can have at most ${MAX_TAG_LENGTH} characters.`;
  return /[\p{Cc}\p{Cs}]/u.test(tag) ? "A tag must be one line of text." : null;
}

/** Tags are changed by adding and removing, not by replacing the list, so that a tag which someone else just added survives. */
export interface TagChanges {
  addTags: string[];
  removeTags: string[];
}

export function changeTags(tags: string[], { addTags, removeTags }: TagChanges): string[] {
  return [...new Set([...tags.filter((tag) => !removeTags.includes(tag)), ...addTags])];
}
