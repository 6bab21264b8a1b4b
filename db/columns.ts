import type { NotNull } from "drizzle-orm";
import { type AnyPgColumn, customType, type PgTextBuilderInitial, text } from "drizzle-orm/pg-core";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape
const UNSTORABLE = /[\0\x01\p{Cs}]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: U+0001 starts an escape
const ESCAPED = /\x01([0-9a-f]{4})/g;

/**
 * A text column that keeps any JavaScript string exactly. Postgres refuses NUL, and UTF-8 has no lone surrogates, so both are
 * stored as U+0001 and four hex digits. U+0001 itself is escaped the same way.
 */
export const exactText = customType<{ data: string; driverData: string }>({
  dataType: () => "text",
  // Most text needs no escape, and this test is several times faster than the regular expression.
  toDriver: (text) =>
    text.isWellFormed() && !text.includes("\0") && !text.includes("\x01")
      ? text
      : text.replace(UNSTORABLE, (unit) => `\x01${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  fromDriver: (text) => text.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
});

/** A JSON value that is only ever read whole. It is stored as text, because `jsonb` reorders keys and refuses NUL. */
export const jsonText = customType<{ data: unknown; driverData: string }>({
  dataType: () => "text",
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (text) => JSON.parse(text),
});

/** A text column that is compared byte by byte. That is faster than a locale's order, and does not change with the C library. */
export const hashText = customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });

/** A foreign key with `on delete cascade`: the row is deleted with its owner. */
export function referenceOwner(name: string, owner: AnyPgColumn): NotNull<PgTextBuilderInitial<string, [string, ...string[]]>> {
  const column = text(name).notNull();
  return column.references(() => owner, { onDelete: "cascade" });
}

const LATEST_TIME = Date.UTC(9999, 0);

/** A log can claim any time. Returns null for one before 1970 or from the year 9999 on. */
export function toStorableDate(time: number | null): Date | null {
  return time !== null && time >= 0 && time < LATEST_TIME ? new Date(time) : null;
}
