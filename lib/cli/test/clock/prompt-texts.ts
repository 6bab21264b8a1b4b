import { asObject, type JsonObject } from "@/lib/base/json";
import { getMessages, toBlocks } from "@/lib/model/blocks";

/** The text that the agent writes, as opposed to replies and tool results, which it only passes on. */
export function listPromptTexts(request: JsonObject): { place: string; text: string }[] {
  const messages = getMessages(request).filter(({ role }) => role !== "assistant");
  const messageTexts = messages.flatMap(({ content }) => toBlocks(content).map((block) => asObject(block).text));
  const systemTexts = toBlocks(request.system).map((block) => asObject(block).text);
  return [
    { place: "the system prompt", text: systemTexts.join("\n") },
    // An escaped line break would join its "n" to the word after it.
    { place: "a tool's definition", text: JSON.stringify(request.tools ?? []).replaceAll("\\n", " ") },
    { place: "a message", text: messageTexts.join("\n") },
  ];
}
