/** Formats numbers and text for sentences. The output does not depend on the machine's locale. */

/** 1234.6 becomes "1,235". This avoids `Intl`, which takes longer to load than a small log takes to analyse. */
export function formatInteger(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Rounds to three significant digits, so that an estimate does not read as a measurement: 12345 becomes "12,300". */
export function formatApproximate(tokens: number): string {
  return formatInteger(Number(tokens.toPrecision(3)));
}

/** A count with its noun: "1 block", "1,200 blocks". */
export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatDollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? "under $0.01" : usd.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

/**
 * Shortens text from a log to one line that is safe to print. Control characters, bidirectional overrides and lone surrogates
 * are replaced last, because the cut itself can split a surrogate pair.
 */
export function toExcerpt(text: string, maxLength: number): string {
  const line = text
    .slice(0, maxLength * 8)
    .replace(/\s+/g, " ")
    .trim();
  const cut = line.length > maxLength ? `${line.slice(0, maxLength - 1).trimEnd()}…` : line;
  return cut.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "\uFFFD");
}

/** Joins items as "a, b and c". */
export const formatList = (items: Iterable<string>): string => new Intl.ListFormat("en-GB").format(items);

/**
 * Returns a format for sums that are compared or added up. All get the same number of decimals: four if any is under a dollar,
 * or else $0.0135 and $0.0086 would both read "$0.01".
 */
export function createDollarFormat(amounts: (number | null)[]): (usd: number) => string {
  const hasSmallSum = amounts.some((usd) => usd !== null && usd > 0 && usd < 1);
  const minimumFractionDigits = hasSmallSum ? 4 : 2;
  return (usd) => usd.toLocaleString("en-US", { style: "currency", currency: "USD", minimumFractionDigits });
}
