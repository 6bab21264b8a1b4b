import { randomBytes } from "node:crypto";

/** 96 random bits in hex, so that a double click selects the whole id and no chat program cuts a link short. */
export function generateId(): string {
  return randomBytes(12).toString("hex");
}
