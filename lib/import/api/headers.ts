import type { JsonNode } from "@/lib/json/node";

/** Names in lower case, before the allow-list. */
export type Headers = Map<string, string>;

const MAX_VALUE_LENGTH = 4096;

function valuesOf(value: JsonNode): string[] {
  const base64 = value.get("base64_string").string();
  if (base64 !== null) return [Buffer.from(base64, "base64").toString()];
  return value.isArray ? value.items().flatMap(valuesOf) : [value.string() ?? ""];
}

function pairOf(item: JsonNode): [string, JsonNode] {
  const [name = item.get("name"), value = item.get("value")] = item.items();
  return [name.string() ?? "", value];
}

/** From an object of values or of lists, or a list of `{name, value}` or of pairs. Null where none were logged. */
export function readHeaders(logged: JsonNode): Headers | null {
  const node = logged.unquoted();
  if (!node.isObject && !node.isArray) return null;
  const headers: Headers = new Map();
  for (const [spelling, value] of node.isArray ? node.items().map(pairOf) : node.members()) {
    const name = spelling.toLowerCase();
    const earlier = headers.get(name);
    headers.set(name, [...(earlier ? [earlier] : []), ...valuesOf(value)].join(",").slice(0, MAX_VALUE_LENGTH));
  }
  return headers;
}

/** What a scrubber leaves, such as `<REQUEST_ID>` or `[FILTERED]`, is the same on every request and names nothing. */
export function isPlaceholder(value: string): boolean {
  return /^\W*$|^[<[].*[>\]]$|\*\*\*|redacted|scrubbed|filtered/i.test(value);
}

export function firstRealValue(values: (string | null | undefined)[]): string | null {
  return values.find((value) => value && !isPlaceholder(value)) ?? null;
}
