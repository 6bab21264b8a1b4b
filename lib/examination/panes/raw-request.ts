import type { Json, JsonObject } from "@/lib/base/json";
import { whole } from "@/lib/base/words";
import type { Examination } from "@/lib/engine";
import { maskMedia } from "@/lib/log/content-text";
import type { LoggedRequest } from "@/lib/log/log";
import { bodyText } from "@/lib/log/request-body";
import type { RawRequest } from "@/lib/protocol/session-detail";

const MAX_STRING = 2000;
const MAX_TEXT = 200_000;

export function rawRequest(logged: LoggedRequest, { content, mask }: Examination): RawRequest {
  let shortened = false;
  const cut = (text: string, room: number): string => {
    if (text.length <= room) return text;
    shortened = true;
    return `${text.slice(0, room / 2)} … ${whole(text.length - room)} characters left out … ${text.slice(-room / 2)}`;
  };
  function shorten(this: JsonObject, key: string, value: Json): Json {
    const masked = maskMedia.call(this, key, value);
    shortened ||= masked !== value;
    return typeof masked === "string" ? cut(masked, MAX_STRING) : masked;
  }
  const indented = (jsonText: string): string => cut(JSON.stringify(mask().content(JSON.parse(jsonText)), shorten, 2), MAX_TEXT);
  const request = indented(bodyText(content, logged));
  const response = logged.response?.body ? indented(content.text(logged.response.body)) : null;
  return { request, response, shortened };
}
