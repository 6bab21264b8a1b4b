import { KEEP_DELIBERATE_REMOVAL } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { createTextKinds } from "../kinds/text-kinds";
import { separateTimes } from "../kinds/times";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "The first message changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  separateActs: separateTimes,
  kinds: createTextKinds("the first message"),
  fix: (subject) =>
    tellInstead(subject, {
      advice: "Render the first message once and resend that copy. Put updates in the newest user message.",
      onlyRemoved: `${KEEP_DELIBERATE_REMOVAL} Otherwise, store the first message as it was sent and resend that copy.`,
    }),
});
