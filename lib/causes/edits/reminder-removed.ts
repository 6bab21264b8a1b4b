import { remindersLost } from "@/lib/analysis/diff/in-place-changes";
import { readableText } from "@/lib/model/content-text";
import { asObject, asString } from "@/lib/model/json";
import { remindEachTurn } from "../fixes";
import { defineEdit, type Edit } from "../rule";

const ofSystem = ({ change }: Edit): boolean => change.before[0]?.role === "system";
const moved = ({ change }: Edit): boolean => change.kind === "moved";

export default defineEdit({
  title: "A reminder was removed",
  quotes: "passage",
  kinds: [
    {
      id: "system_text_removed",
      is: ({ change }) => change.kind === "changed",
      label: "A reminder in a system-role message was removed",
    },
    { id: "system_moved", is: (edit) => ofSystem(edit) && moved(edit), label: "A system-role message was moved" },
    { id: "system_removed", is: ofSystem, label: "A system-role message was removed" },
    { id: "text_moved", is: moved, label: "A reminder in a user message was moved" },
    { id: "text_removed", is: () => true, label: "A reminder in a user message was removed" },
  ],
  fix({ changes: [change], rules }) {
    if (!rules.systemMessages) return { advice: "Once a reminder has been sent, leave it where it is in every later request." };
    const reminder = asObject(change?.before[0]?.read());
    const content = change?.kind === "changed" ? remindersLost(reminder, asObject(change.after[0]?.read())) : reminder.content;
    return remindEachTurn(
      "Send a reminder as a turn-scoped system message and never remove it. Once cleared, it costs no tokens.",
      "the newest user message",
      asString(reminder.text) ?? readableText({ content }),
    );
  },
});
