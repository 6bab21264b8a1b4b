import { asSentBefore, REPLAY_AS_RETURNED } from "../fixes";
import { defineEdit } from "../rule";
import { textKinds } from "../text-kinds";

export default defineEdit({
  title: "An old tool call's input changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { reserialised: ["jsonb"] },
  kinds: textKinds("an old tool call's input"),
  fix: asSentBefore(`${REPLAY_AS_RETURNED} Validate an input and fill in its defaults on a copy.`),
});
