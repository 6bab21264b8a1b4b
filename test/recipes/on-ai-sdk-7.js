import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

/** `node --import ./on-ai-sdk-7.js PROGRAM` runs a program on the next major version, which is installed under other names. */

const NEXT = { ai: "ai-7", "@ai-sdk/anthropic": "ai-sdk-anthropic-4" };

export const resolve = (name, context, next) => next(NEXT[name] ?? name, context);

if (isMainThread) register(import.meta.url);
