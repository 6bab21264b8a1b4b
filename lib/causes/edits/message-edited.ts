import { instruction, news } from "../fixes";
import { defineEdit } from "../rule";
import { STORE_AS_SENT, textKinds } from "../text-kinds";

export default defineEdit({
  title: "An earlier message was edited",
  quotes: "passage",
  kinds: textKinds("an earlier message", { accidentFix: STORE_AS_SENT }),
  fix: ({ texts, rules }) => ({
    advice: "Leave sent messages as they are, and append a correction.",
    snippet: instruction(`Correction: ${news(texts())}`, rules),
  }),
});
