import { textOfContent } from "@/lib/model/content-text";
import { instruction, news } from "../fixes";
import { defineEdit, type Edit } from "../rule";
import { STORE_AS_SENT, textKinds } from "../text-kinds";

/** Some SDK layers move a system-role message into `system`. */
function wasHoisted({ changes, between }: Edit): boolean {
  const [old, current] = [changes.flatMap(({ before }) => before), changes.flatMap(({ after }) => after)].map(textOfContent);
  for (let placed = between?.[0].end; placed; placed = placed.previous) {
    const text = placed.content.role === "system" ? textOfContent([placed.content]) : "";
    if (text !== "" && current?.includes(text) && !old?.includes(text)) return true;
  }
  return false;
}

export default defineEdit({
  title: "The system prompt changed",
  quotes: "passage",
  exercises: "instruction_change",
  kinds: [
    {
      id: "hoisted",
      is: wasHoisted,
      label: "A system-role message was hoisted into the system prompt",
      fix: {
        advice:
          "Leave system-role messages in `messages`, where they were sent. A framework or gateway moved this one into `system`.",
      },
    },
    ...textKinds("the system prompt", { accidentFix: STORE_AS_SENT }),
  ],
  fix({ rules, texts }) {
    const place = rules.systemMessages
      ? "append a system-role message"
      : "say so in the newest user message, as this model takes no system-role messages";
    return {
      advice: `Freeze \`system\` when the session starts. When something changes, ${place}.`,
      snippet: instruction(news(texts()), rules),
    };
  },
});
