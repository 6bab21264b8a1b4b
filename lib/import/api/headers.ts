import type { JsonNode } from "@/lib/json/node";

/**
 * All logged headers, with names in lower case. They can hold credentials, and are filtered by an allow-list before they are
 * stored.
 */
export type Headers = Map<string, string>;

const MAX_VALUE_LENGTH = 4096;

function readHeaderValues(value: JsonNode): string[] {
  const base64 = value.get("base64_string").string();
  if (base64 !== null) return [Buffer.from(base64, "base64").toString()];
  return value.isArray ? value.items().flatMap(readHeaderValues) : [value.string() ?? ""];
}

function readHeaderPair(item: JsonNode): [string, JsonNode] {
  const [name = item.get("name"), value = item.get("value")] = item.items();
  return [name.string() ?? "", value];
}

/**
 * Reads headers from `{name: value}`, `{name: [values]}`, `[{name, value}]` or `[[name, value]]`. Returns null if none were
 * logged.
 */
export function readHeaders(logged: JsonNode): Headers | null {
  const node = logged.unquoted();
  if (!node.isObject && !node.isArray) return null;
  const headers: Headers = new Map();
  for (const [spelling, value] of node.isArray ? node.items().map(readHeaderPair) : node.members()) {
    const name = spelling.toLowerCase();
    const earlier = headers.get(name);
    const values = [...(earlier ? [earlier] : []), ...readHeaderValues(value)];
    headers.set(name, values.join(",").slice(0, MAX_VALUE_LENGTH));
  }
  return headers;
}
