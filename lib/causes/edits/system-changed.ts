import type { Change } from "@/lib/analysis/diff/change";
import { joinReadableText } from "@/lib/log/content-text";
import { adviseOnInstruction } from "../features";
import { KEEP_DELIBERATE_REMOVAL, resendChangedParts } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { createTextKinds } from "../kinds/text-kinds";
import { separateTimes } from "../kinds/times";
import { defineEdit, type Edit } from "../rule";

/** Whether the change does nothing but take a system-role message out of `messages`, or add such messages' text to `system`. */
function isOnlyHoisting(change: Change, { changes }: Edit): boolean {
  if (change.act === "hoisted") return true;
  const hoistedTexts = changes.flatMap(({ act, before }) => (act === "hoisted" ? joinReadableText(before) : []));
  const readOtherText = (side: Change["before"]): string =>
    hoistedTexts.reduce((rest, text) => rest.replaceAll(text, ""), joinReadableText(side)).replace(/\s/g, "");
  return readOtherText(change.before) === readOtherText(change.after);
}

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
      covers: isOnlyHoisting,
      label: "A system-role message was moved into the system prompt",
      fix: (edit) =>
        resendChangedParts(
          edit,
          "Leave system-role messages in `messages`, where they were sent. A framework or gateway moved this message into `system`.",
        ),
    },
    ...createTextKinds("the system prompt"),
  ],
  fix(subject) {
    const howToInstruct = adviseOnInstruction(subject.request);
    return tellInstead(subject, {
      advice: `Freeze \`system\` when the session starts. When something changes, ${howToInstruct}. In new conversations, leave a value that will change out of \`system\`, so that it cannot go stale there.`,
      onlyRemoved: `${KEEP_DELIBERATE_REMOVAL} To withdraw an instruction and keep the thinking, freeze \`system\` and ${howToInstruct}.`,
    });
  },
});
