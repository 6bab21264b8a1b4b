import { randomBytes } from "node:crypto";

/** 96 random bits, as characters that survive a double click and any chat program. */
export function newId(): string {
  return randomBytes(12).toString("hex");
}
