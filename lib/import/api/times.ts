import type { JsonNode } from "@/lib/json/node";

const LATEST = Date.UTC(9999, 0);
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

/**
 * Guesses the unit of a Unix time from its size. Seconds, milliseconds, microseconds and nanoseconds are too far apart to
 * confuse.
 */
function scaleToMilliseconds(amount: number): number {
  if (amount < 1e11) return amount * 1000;
  if (amount < 1e14) return amount;
  return amount / (amount < 1e17 ? 1e3 : 1e6);
}

/** A time without a zone is taken as UTC, so that a log reads the same on every machine. */
function parseTimeText(text: string): number {
  if (/^\d+(?:\.\d+)?$/.test(text)) return scaleToMilliseconds(Number(text));
  const [, day, time, fraction, zone = "Z"] = ISO_TIME.exec(text) ?? [];
  if (day) return Date.parse(`${day} ${time}${fraction ? `.${fraction}` : ""} ${zone}`);
  // Other dates must spell the month, because 01/02/2026 is ambiguous, and a wrong order of requests is worse than no order.
  if (!/^(?=.*\d:\d\d).*\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/.test(text)) return Number.NaN;
  return Date.parse(/GMT|UTC|[+-]\d{4}/.test(text) ? text : `${text} UTC`);
}

/** Converts a logged number or date text to milliseconds since the epoch. Returns null if the value is not a plausible time. */
export function parseTime(value: unknown): number | null {
  const text = typeof value === "string" ? value.trim().slice(0, 80) : "";
  const time = Math.round(typeof value === "number" ? scaleToMilliseconds(value) : parseTimeText(text));
  return time >= 0 && time < LATEST ? time : null;
}

export const readTime = (node: JsonNode): number | null => parseTime(node.number() ?? node.string());
