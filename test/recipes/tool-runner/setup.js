import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { z } from "zod";
import { MODEL, searchResult } from "../scenario.js";

export const client = new Anthropic();
export const settings = { model: MODEL, max_tokens: 16_000 };
export const tools = [
  betaZodTool({
    name: "search",
    description: "Searches the code.",
    inputSchema: z.object({ query: z.string() }),
    run: () => JSON.stringify(searchResult()),
  }),
  betaZodTool({
    name: "edit",
    description: "Edits a file.",
    inputSchema: z.object({ path: z.string() }),
    run: () => "Edited.",
  }),
];
