import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { CallOrigin } from "@/lib/protocol/source-lead";
import { MAX_FRAMES } from "../contract";

/**
 * Reads the current stack as files and lines. It parses the stack's text, because only the text has gone through source maps: Node
 * applies them for tsx, and Vitest and Jest apply them in their `Error.prepareStackTrace`.
 */

export type Frames = CallOrigin["frames"];

/** Matches `at async send (/app/agent.js:3:9)` and `at file:///app/agent.js:3:9`. */
const FRAME_LINE = /^\s*at (?:async )?(?:.*? \((?=.*\)$))?(.+):(\d+):\d+\)?$/;

function parseFrames(stack: unknown): Frames {
  if (typeof stack !== "string") return [];
  return stack.split("\n").flatMap((text) => {
    const [, place = "", line] = FRAME_LINE.exec(text) ?? [];
    const file = place.startsWith("file:///") ? fileURLToPath(place) : place;
    return isAbsolute(file) && file !== __filename ? [{ file, line: Number(line) }] : [];
  });
}

/** Runs `read` with one of `Error`'s settings changed. The agent may have made the setting an accessor, which must not notice. */
function withErrorSetting(name: "stackTraceLimit" | "prepareStackTrace", value: unknown, read: () => Frames): Frames {
  const original = Object.getOwnPropertyDescriptor(Error, name);
  const isChanged = Reflect.defineProperty(Error, name, { value, writable: true, configurable: true });
  try {
    return read();
  } finally {
    if (original) Reflect.defineProperty(Error, name, original);
    else if (isChanged) Reflect.deleteProperty(Error, name);
  }
}

function readFrames(): Frames {
  try {
    return parseFrames(new Error().stack);
  } catch {
    return [];
  }
}

/** Returns the frames innermost first, with those of the functions that await this one. It never throws. */
export function captureFrames(): Frames {
  return withErrorSetting("stackTraceLimit", MAX_FRAMES, () => {
    const frames = readFrames();
    // The agent's own `prepareStackTrace` may give another layout, or no text at all.
    return frames.length > 0 ? frames : withErrorSetting("prepareStackTrace", undefined, readFrames);
  });
}
