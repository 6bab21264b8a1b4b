import type { Json } from "@/lib/base/json";
import { salvageCutJson } from "@/lib/json/cut-json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { encodeJsonText } from "@/lib/json/text";

/** JSON that a tracer logged as a string, which a length limit may have cut off. */
export interface LoggedJson {
  /** The complete part of the value. `ABSENT` if the string is not a JSON list or object. */
  node: JsonNode;
  cut: boolean;
  /** If an object was cut inside a list, that list's key. */
  openList: string | null;
}

/** A scrubber's placeholder, such as "[REDACTED]", starts as a list does, but is no list that a limit cut. */
const PLACEHOLDER = /^\[[A-Z][^"]{0,200}\]$/;

export function parseLoggedJson(text: string | null, json: JsonContext): LoggedJson {
  const bytes = encodeJsonText(text === null || PLACEHOLDER.test(text) ? "" : text);
  const node = parseJson(bytes, json).unquoted();
  const salvaged = node.exists ? null : salvageCutJson(bytes, json);
  if (!salvaged) return { node, cut: false, openList: null };
  return { node: parseJson(salvaged.text, json), cut: true, openList: salvaged.openList };
}

/** Parses a node with `JSON.parse`, which can round large numbers. Use it only for content that is translated anyway. */
export const toPlainValue = (node: JsonNode): Json => JSON.parse(node.text() ?? "null");
