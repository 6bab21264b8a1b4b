import { expect, test } from "vitest";
import { buildDatePattern, buildWeekdayPattern } from "@/lib/cli/test/clock/find-date";

const NOON = Date.UTC(2027, 2, 5, 10, 30);
const pattern = buildDatePattern([NOON]);

test.each(["en-US", "en-GB", "de", "fr", "es", "pt", "ru", "ja", "zh", "ko", "sv"])(
  "the day is found as %s writes it",
  (locale) => {
    for (const dateStyle of ["full", "long", "medium"] as const)
      expect(`It is ${new Intl.DateTimeFormat(locale, { dateStyle, timeZone: "UTC" }).format(NOON)}.`).toMatch(pattern);
  },
);

test.each([
  "2027-03-05T10:30:00Z",
  "20270305",
  "20270305T1030",
  "3/5/27",
  "05-Mar-2027",
  "Fri Mar  5 10:30:00 UTC 2027",
  "March 5th",
  "the 5th of March",
])("the day is found in %s", (text) => expect(text).toMatch(pattern));

test.each([
  "2027-03-15",
  "2026-03-05",
  "March 5, 1999",
  "March 5th, 1999",
  "5 Mar. 1999",
  "15 March",
  "March 50",
  "grammar 5",
  "© 2027",
  "120270305",
])("%s is not that day", (text) => expect(text).not.toMatch(pattern));

test("a weekday is today's date only where the text says so", () => {
  const texts = ["Today is Friday.", "Day of the week: friday", "It's Friday", "We close on Friday.", "Today is Monday."];
  expect(texts.map((text) => buildWeekdayPattern([NOON]).test(text))).toEqual([true, true, true, false, false]);
});

test("a day counts if it has begun in any time zone", () => {
  expect("2027-03-06").toMatch(buildDatePattern([Date.UTC(2027, 2, 5, 15)]));
});
