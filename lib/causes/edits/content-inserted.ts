import { keepEdit } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { defineEdit } from "../rule";

const TITLE = "Content was inserted among earlier messages";
const ADVICE = "Add new content at the end of the conversation, never before a turn that has been answered.";

export default defineEdit({
  title: TITLE,
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: {},
  kinds: [
    {
      id: "system",
      is: ({ change }) => change.after[0]?.role === "system",
      label: "A system-role message was inserted among earlier messages",
    },
    { id: "content", is: () => true, label: TITLE },
  ],
  fix(subject) {
    const inserted = subject.changes.flatMap(({ after }) => after);
    return inserted.every(({ role, type }) => role === "system" || (role === "user" && type === "text"))
      ? tellInstead(subject, { advice: ADVICE, onlyRemoved: ADVICE })
      : keepEdit(subject, `${ADVICE} If it has to go among earlier messages, remove all thinking after it.`);
  },
});
