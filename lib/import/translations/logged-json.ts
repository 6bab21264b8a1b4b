import type { Json } from "@/lib/base/json";
import { wholeStart } from "@/lib/json/cut-json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { jsonBytes } from "@/lib/json/text";

/** JSON that a tracer holds in a string, which a limit on length may have cut off. */
export interface LoggedJson {
  /** Absent where the string is no list or object. */
  node: JsonNode;
  cut: boolean;
  /** Of a cut object: the member in whose list the text ends. */
  openList: string | null;
}

export function loggedJson(text: string | null, json: JsonContext): LoggedJson {
  const bytes = jsonBytes(text ?? "");
  const node = parseJson(bytes, json).unquoted();
  const start = node.exists ? null : wholeStart(bytes, json);
  return start
    ? { node: parseJson(start.text, json), cut: true, openList: start.openList }
    : { node, cut: false, openList: null };
}

/** For what is rebuilt in another form, and so need not stay exact. */
export const plainValue = (node: JsonNode): Json => JSON.parse(node.text() ?? "null");
