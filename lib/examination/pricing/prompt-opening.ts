import { readMessage } from "@/lib/analysis/read/message";
import { readSystemPrompt, readToolList } from "@/lib/analysis/read/setup";
import { asObject } from "@/lib/base/json";
import { IN_SYSTEM, IN_TOOLS, type OpeningBlock } from "@/lib/cost/cache/prompt";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { listMessageHashes } from "@/lib/log/message-list";

function readTools(content: ContentStore, { tools }: LoggedRequest): OpeningBlock[] {
  const list = readToolList(tools ? content.text(tools) : "[]");
  return list.tools.flatMap((tool) => {
    if (tool.deferred) return [];
    // The order of a schema's keys matters to the cache, and the canonical form sorts them.
    const { input_schema } = asObject(list.readAsSent(tool));
    const value = { ...asObject(list.read(tool)), ...(input_schema && { input_schema }) };
    return { message: IN_TOOLS, block: tool.index, value };
  });
}

function readSystem(content: ContentStore, { system }: LoggedRequest): OpeningBlock[] {
  const prompt = readSystemPrompt(system ? content.text(system) : "[]");
  return prompt.read().map(({ value }, index) => ({ message: IN_SYSTEM, block: prompt.blocks[index]?.index ?? null, value }));
}

function readFirstMessage(content: ContentStore, { messages }: LoggedRequest): OpeningBlock[] {
  const [hash] = listMessageHashes(messages);
  const blocks = hash ? readMessage(() => content.text(hash)).blocks : [];
  return blocks.flatMap((block) =>
    block.kind === "content" ? { message: 0, block: block.contentIndex, value: block.read() } : [],
  );
}

/** The reader holds only the store and the logged request, so it keeps no examination in memory. */
export function createOpeningReader(content: ContentStore, logged: LoggedRequest): () => OpeningBlock[] {
  return () => [...readTools(content, logged), ...readSystem(content, logged), ...readFirstMessage(content, logged)];
}
