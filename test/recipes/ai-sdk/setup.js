import { anthropic } from "@ai-sdk/anthropic";
import { stepCountIs, tool } from "ai";
import { z } from "zod";
import { MODEL, searchResult } from "../scenario.js";

export const model = anthropic(MODEL);
export const stopWhen = stepCountIs(10);
export const tools = {
  search: tool({
    description: "Searches the code.",
    inputSchema: z.object({ query: z.string() }),
    execute: searchResult,
  }),
  edit: tool({
    description: "Edits a file.",
    inputSchema: z.object({ path: z.string() }),
    execute: () => "Edited.",
  }),
};
