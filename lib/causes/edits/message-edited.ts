import { asSentBefore, REPLAY_AS_RETURNED } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { SUMMARY_EDITED } from "../kinds/content-kinds";
import { textKinds } from "../kinds/text-kinds";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "An earlier message was edited",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  kinds: [SUMMARY_EDITED, ...textKinds("an earlier message")],
  fix(subject) {
    if (subject.changes.every(({ before }) => before[0]?.role === "assistant")) return asSentBefore(REPLAY_AS_RETURNED);
    return tellInstead(subject, {
      advice: "Leave sent messages as they are, and add the correction at the end, in the role that the message had.",
      onlyRemoved:
        "A deliberate removal stays, and all thinking after it must go. If it was not meant, store each message as it was sent and resend that copy.",
      lead: "Correction to an earlier message:\n",
    });
  },
});
