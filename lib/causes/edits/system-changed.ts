import { adviseOnInstruction } from "../features";
import { storeAsSent } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { textKinds } from "../kinds/text-kinds";
import { separateTimes } from "../kinds/times";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "The system prompt changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: {
    date: ["system-prompt"],
    clock: ["system-prompt"],
    id: ["system-prompt"],
    counter: ["system-prompt"],
    reworded: ["system-prompt"],
    extended: ["system-prompt"],
    shortened: ["system-prompt"],
    cleared: ["system-prompt"],
    added: ["system-prompt"],
    removed: ["system-prompt"],
    replaced_throughout: ["system-prompt"],
    reserialised: ["jsonb"],
  },
  exercises: "instruction_change",
  separateActs: separateTimes,
  kinds: [
    {
      id: "hoisted",
      is: ({ changes }) => changes.some(({ act }) => act === "hoisted"),
      label: "A system-role message was hoisted into the system prompt",
      fix: (edit) =>
        storeAsSent(
          edit,
          "Leave system-role messages in `messages`, where they were sent. A framework or gateway moved this one into `system`.",
        ),
    },
    ...textKinds("the system prompt"),
  ],
  fix(subject) {
    const place = adviseOnInstruction(subject.request);
    return tellInstead(subject, {
      advice: `Freeze \`system\` when the session starts. When something changes, ${place}.`,
      onlyRemoved: `A deliberate removal stays, and all thinking after it must go. To withdraw an instruction and keep the thinking, freeze \`system\` and ${place}.`,
    });
  },
});
