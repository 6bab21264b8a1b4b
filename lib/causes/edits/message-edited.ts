import { KEEP_DELIBERATE_REMOVAL, REPLAY_AS_RETURNED, resendMessages } from "../fixes/shared";
import { tellInstead } from "../fixes/tell-instead";
import { SUMMARY_EDITED } from "../kinds/content-kinds";
import { createTextKinds } from "../kinds/text-kinds";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "An earlier message was edited",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  kinds: [SUMMARY_EDITED, ...createTextKinds("an earlier message")],
  fix(subject) {
    if (subject.changes.every(({ before }) => before[0]?.role === "assistant")) return resendMessages(REPLAY_AS_RETURNED);
    return tellInstead(subject, {
      advice: "Leave sent messages as they are, and add the correction at the end, in the role that the message had.",
      onlyRemoved: `${KEEP_DELIBERATE_REMOVAL} Otherwise, store each message as it was sent and resend that copy.`,
      lead: "Correction to an earlier message:\n",
    });
  },
});
