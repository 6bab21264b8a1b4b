import { REPLAY_AS_RETURNED, resendMessages } from "../fixes/shared";
import { createTextKinds } from "../kinds/text-kinds";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "An old tool call's input changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  kinds: createTextKinds("an old tool call's input"),
  fix: resendMessages(`${REPLAY_AS_RETURNED} Validate an input and fill in its defaults on a copy.`),
});
