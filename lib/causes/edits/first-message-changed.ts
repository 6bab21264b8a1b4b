import { asUserText, news } from "../fixes";
import { defineEdit } from "../rule";
import { STORE_AS_SENT, textKinds } from "../text-kinds";

export default defineEdit({
  title: "The first message changed",
  quotes: "passage",
  kinds: textKinds("the first message", { accidentFix: STORE_AS_SENT }),
  fix: ({ texts }) => ({
    advice: "Render the first message once and resend that copy. Put updates in the newest turn.",
    snippet: asUserText(news(texts())),
  }),
});
