import type { Json } from "@/lib/base/json";
import { findStringEnd, findWordEnd, QUOTE } from "./tokens";

function hasHugeNumber(value: Json | undefined): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(hasHugeNumber);
}

const isRoundedByDouble = (token: string): boolean => /^-?\d{16,300}$/.test(token) && BigInt(token) !== BigInt(Number(token));

/**
 * Like `JSON.parse`, but an integer that a double would round stays distinct from its neighbours: `9007199254740993` becomes `{
 * $integer: "9007199254740993" }`. The result is for comparing, and not for sending.
 */
export function parseExactly(jsonText: string): Json {
  const value: Json = JSON.parse(jsonText);
  if (!hasHugeNumber(value)) return value;
  // The added space terminates a number that is the whole text.
  const bytes = Buffer.from(`${jsonText} `);
  let exact = "";
  for (let at = 0, end = 0; at < bytes.length; at = end) {
    end = bytes[at] === QUOTE ? findStringEnd(bytes, at) : Math.max(findWordEnd(bytes, at), at + 1);
    const token = bytes.toString("utf8", at, end);
    exact += isRoundedByDouble(token) ? `{"$integer":"${token}"}` : token;
  }
  return JSON.parse(exact);
}
