import { type LoggedRequest, PYTHON_SPANS_USER_AGENT } from "@/lib/log/log";
import type { Omission } from "./formats/format";
import { FORMATS } from "./formats/registry";

/**
 * Looks up what the writer of a request is known to leave out. Each format declares its own omissions, so that advice names a
 * setting that the writer at hand really has. Nothing is stored but the request's format and caveats, so old sessions get today's
 * advice.
 */

/** The limits of OpenTelemetry's SDK, which have the same names in every language and for every writer of spans. */
const SPAN_LIMITS: Omission[] = [
  { mark: "attribute_limit", advice: "Raise OpenTelemetry's limit of 128 attributes, `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT`." },
  {
    mark: "length_limit",
    advice: "Raise OpenTelemetry's limit on an attribute's length, `OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT`.",
  },
];

/** A format that declares an omission for one of those limits has its own setting for it. */
function addSpanLimits(own: Omission[]): Omission[] {
  return [...own, ...SPAN_LIMITS.filter((limit) => !own.some(({ mark, language }) => mark === limit.mark && !language))];
}

const OMISSIONS_BY_FORMAT = new Map<string, Omission[]>(FORMATS.map(({ id, omissions = [] }) => [id, addSpanLimits(omissions)]));

/** The omissions that concern this request. */
export function findOmissions({ format, headers, caveats = [], unlogged }: LoggedRequest): Omission[] {
  const ownLanguage = headers?.["user-agent"] === PYTHON_SPANS_USER_AGENT ? "python" : "other";
  const marks: string[] = [...caveats, ...unlogged];
  return (OMISSIONS_BY_FORMAT.get(format) ?? []).filter(
    ({ mark, language = ownLanguage }) => language === ownLanguage && (mark === undefined || marks.includes(mark)),
  );
}

export function listAllAdvice(): string[] {
  return [...OMISSIONS_BY_FORMAT.values()].flat().map(({ advice }) => advice);
}
