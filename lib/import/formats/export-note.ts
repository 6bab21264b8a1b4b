import type { JsonNode } from "@/lib/json/node";
import { CAVEATS, type LoggedRequest } from "@/lib/log/log";
import { findTagFault, MAX_TAGS } from "@/lib/log/tags";
import type { ParsedRequest } from "../call";

/**
 * Reads the `prefixscope` member of an exported line. It holds what the original log knew and the HTTP fields cannot express,
 * such as the original format and its caveats, so that importing an export gives the same report.
 */

/** Raise this only for a change that an older release would misread. Adding a member does not need it. */
export const EXPORT_VERSION = 1;

const ENDPOINTS: LoggedRequest["endpoint"][] = ["messages", "count_tokens", "batch"];
const PARTS: LoggedRequest["unlogged"] = ["system", "tools", "messages"];

const readStrings = (list: JsonNode): string[] => list.items().flatMap((item) => item.string() ?? []);

export function isTooNew(note: JsonNode): boolean {
  return (note.get("version").number() ?? 0) > EXPORT_VERSION;
}

export function readExportNote(note: JsonNode): Partial<Omit<ParsedRequest, "body">> {
  if (!note.isObject) return {};
  const format = note.get("format").string();
  const repeat = note.get("repeat").number();
  return {
    ...(format && /^[a-z-]{1,40}$/.test(format) && { format }),
    ...(note.has("betas") && { betas: note.get("betas").isArray ? readStrings(note.get("betas")) : null }),
    ...(repeat !== null && Number.isSafeInteger(repeat) && repeat >= 0 && { repeat }),
    isKnownAsClaude: note.get("claude").text() === "true",
    endpoint: ENDPOINTS.find((endpoint) => endpoint === note.get("endpoint").string()),
    model: note.get("model").string(),
    tags: readStrings(note.get("tags"))
      .map((tag) => tag.trim())
      .filter((tag) => findTagFault(tag) === null)
      .slice(0, MAX_TAGS),
    unlogged: PARTS.filter((part) => readStrings(note.get("unlogged")).includes(part)),
    caveats: CAVEATS.filter((caveat) => readStrings(note.get("caveats")).includes(caveat)),
  };
}
