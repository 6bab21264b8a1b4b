import { asSentBefore, REPLAY_AS_RETURNED } from "../fixes/shared";
import { textKinds } from "../kinds/text-kinds";
import { defineEdit } from "../rule";

export default defineEdit({
  title: "An old tool call's input changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  kinds: textKinds("an old tool call's input"),
  fix: asSentBefore(`${REPLAY_AS_RETURNED} Validate an input and fill in its defaults on a copy.`),
});
