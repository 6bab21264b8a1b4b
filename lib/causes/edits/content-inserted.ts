import { instruction } from "../fixes";
import { defineEdit } from "../rule";

const TITLE = "Content was inserted into the past";

export default defineEdit({
  title: TITLE,
  quotes: "passage",
  kinds: [
    {
      id: "system",
      is: ({ change }) => change.after[0]?.role === "system",
      label: "A system-role message was inserted into the past",
    },
    { id: "content", is: () => true, label: TITLE },
  ],
  fix: ({ texts, rules }) => ({
    advice: "Add new content at the end of the conversation, never before a turn that has been answered.",
    snippet: instruction(texts().after, rules),
  }),
});
