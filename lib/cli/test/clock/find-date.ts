/** Finds a given day in text, however a program may have written it. */

/** `month` counts from 1. */
interface CalendarDay {
  year: number;
  month: number;
  day: number;
}

const HOUR_MS = 3_600_000;
/** An agent may show the date in any time zone. These offsets from UTC cover the inhabited ones. */
const ZONE_OFFSETS_MS = [-10 * HOUR_MS, 0, 13 * HOUR_MS];
const LOCALES = ["en", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "tr", "sv", "id"];

function listDaysAt(time: number): CalendarDay[] {
  const localOffset = -new Date(time).getTimezoneOffset() * 60_000;
  return [localOffset, ...ZONE_OFFSETS_MS].map((offset) => {
    const date = new Date(time + offset);
    return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate() };
  });
}

/** Making an `Intl.DateTimeFormat` is slow, and every request needs these. */
const monthNamePatterns = new Map<number, string>();

/** Returns a pattern such as `December|Dec|Dezember|…`. */
function writeMonthNames(month: number): string {
  const date = Date.UTC(2000, month - 1);
  const names = LOCALES.flatMap((locale) =>
    (["long", "short"] as const).map((style) => {
      // With the day beside it, a month has the form that dates use, as in Russian.
      const parts = new Intl.DateTimeFormat(locale, { day: "numeric", month: style, timeZone: "UTC" }).formatToParts(date);
      return parts.find(({ type }) => type === "month")?.value.replace(/\.$/, "") ?? "";
    }),
  );
  return [...new Set(names.filter((name) => /^\p{L}+$/u.test(name)))].join("|");
}

function getMonthNamePattern(month: number): string {
  if (!monthNamePatterns.has(month)) monthNamePatterns.set(month, writeMonthNames(month));
  return `(?<!\\p{L})(?:${monthNamePatterns.get(month)})(?!\\p{L})\\.?`;
}

function writePatterns({ year, month, day }: CalendarDay): string[] {
  const pad = (number: number): string => String(number).padStart(2, "0");
  const anyYear = `(?:${year}|${pad(year % 100)})`;
  const monthName = getMonthNamePattern(month);
  const ordinalDay = `0?${day}(?:st|nd|rd|th|er|\\.)?`;
  // "December 31, 1999" is another day, while "December 31" alone may be this one.
  const noOtherYear = `(?!(?:\\.|st|nd|rd|th)?(?:,| de)?[ -](?!${year})(?:19|20)\\d\\d(?!\\d))`;
  return [
    `${year}(?:[-/._年년]|\\. |년 )0?${month}(?:[-/._月월]|\\. |월 )0?${day}`,
    `${year}${pad(month)}${pad(day)}(?:\\d{4}|\\d{6})?`,
    `0?${month}[-/.]0?${day}[-/.]${anyYear}`,
    `0?${day}[-/.]0?${month}[-/.]${anyYear}`,
    `${monthName}[ -]{1,2}(?:the )?0?${day}${noOtherYear}`,
    `${ordinalDay}[ -](?:of |de )?${monthName}${noOtherYear}`,
  ];
}

/** Returns a regular expression for any day that it was, anywhere, at one of these times. */
export function buildDatePattern(times: number[]): RegExp {
  const days = new Map(times.flatMap(listDaysAt).map((day) => [JSON.stringify(day), day]));
  return new RegExp(`(?<!\\d)(?:${[...days.values()].flatMap(writePatterns).join("|")})(?!\\d)`, "iu");
}

/** Returns a regular expression for the month at this time, as in "October 2026" or "2026-10". It also matches within a whole date. */
export function buildMonthPattern(time: number): RegExp {
  const patterns = listDaysAt(time).map(
    ({ year, month }) => `${getMonthNamePattern(month)}(?:,| de)? ${year}|${year}[-/年]0?${month}|0?${month}/${year}`,
  );
  return new RegExp(`(?<!\\d)(?:${patterns.join("|")})(?!\\d)`, "iu");
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** Returns a regular expression for "Today is Monday" or "Weekday: Monday". The name alone, as in opening hours, is not today's date. */
export function buildWeekdayPattern(times: number[]): RegExp {
  const names = times
    .flatMap(listDaysAt)
    .map(({ year, month, day }) => WEEKDAYS[new Date(Date.UTC(year, month - 1, day)).getUTCDay()]);
  return new RegExp(`\\b(?:today|day|weekday|week|date|it)(?: is|'s|:) (?:a )?(?:${[...new Set(names)].join("|")})\\b`, "i");
}
