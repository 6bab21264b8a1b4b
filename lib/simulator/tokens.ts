import { asObject } from "@/lib/base/json";

export const CHARACTERS_PER_TOKEN = 3;

/** An image or a PDF counts as 1,600 tokens, about one screenshot, whatever the size of its data. */
const MEDIA = "x".repeat(1600 * CHARACTERS_PER_TOKEN);

/** A cache marker has no tokens, so a prefix keeps its size when a marker moves. */
function toCountedValue(key: string, value: unknown): unknown {
  if (key === "cache_control") return undefined;
  return key === "source" && asObject(value).type === "base64" ? MEDIA : value;
}

export const estimateTokens = (value: unknown): number =>
  Math.ceil(JSON.stringify(value, toCountedValue).length / CHARACTERS_PER_TOKEN);

/** The size of a list through each of its members. `[a, b]` gives the sizes of `[a]` and of `[a, b]`. */
export function estimateRunningTokens(members: unknown[]): number[] {
  let characters = "[".length;
  return members.map((member) => {
    characters += JSON.stringify(member, toCountedValue).length + ",".length;
    return Math.ceil(characters / CHARACTERS_PER_TOKEN);
  });
}
