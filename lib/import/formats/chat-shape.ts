import type { FormatFacts } from "./format";

export const chatShape: FormatFacts = {
  id: "chat-shape",
  name: "Claude in OpenAI's chat shape",
  cannotProve: [],
};
