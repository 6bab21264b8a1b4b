import type { Json, JsonObject } from "@/lib/base/json";
import { formatInteger } from "@/lib/base/words";
import { maskMedia } from "@/lib/log/content-text";
import type { LoggedRequest } from "@/lib/log/log";
import { buildBodyText } from "@/lib/log/request-body";
import type { RawRequest } from "@/lib/protocol/session-detail";
import type { FullExamination } from "../examination";

const MAX_STRING_LENGTH = 2000;
const MAX_BODY_LENGTH = 200_000;

/** Formats a request and its response as indented JSON, with secrets masked and with media and long strings shortened. */
export function buildRawRequest(logged: LoggedRequest, { content, mask }: FullExamination): RawRequest {
  let shortened = false;

  function cutMiddle(text: string, maxLength: number): string {
    if (text.length <= maxLength) return text;
    shortened = true;
    return `${text.slice(0, maxLength / 2)} … ${formatInteger(text.length - maxLength)} characters left out … ${text.slice(-maxLength / 2)}`;
  }

  /** A replacer for `JSON.stringify`, which passes the enclosing object as `this`. */
  function shortenValue(this: JsonObject, key: string, value: Json): Json {
    const withoutMedia = maskMedia.call(this, key, value);
    shortened ||= withoutMedia !== value;
    return typeof withoutMedia === "string" ? cutMiddle(withoutMedia, MAX_STRING_LENGTH) : withoutMedia;
  }

  function formatBody(jsonText: string): string {
    const masked = mask().content(JSON.parse(jsonText));
    return cutMiddle(JSON.stringify(masked, shortenValue, 2), MAX_BODY_LENGTH);
  }

  const request = formatBody(buildBodyText(content, logged));
  const response = logged.response?.body ? formatBody(content.text(logged.response.body)) : null;
  return { request, response, shortened };
}
