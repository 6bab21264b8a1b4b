import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { REPLAY_AS_RETURNED, resendMessages } from "../fixes/shared";
import { matchEveryChange } from "../kinds/content-kinds";
import { defineEdit } from "../rule";

export default defineEdit(
  {
    title: "Thinking text was edited",
    quotes: "nothing",
    arisesIn: "request",
    retestNeeds: [],
    recipes: {},
    kinds: [
      {
        id: "key_missing",
        is: matchEveryChange((change, { readText: textOf }) =>
          textOf(change).fields.some(({ keys, after }) => keys[0] === "thinking" && typeof after !== "string"),
        ),
        label: "A thinking block was replayed without its `thinking` key",
        effect: ({ exchange }) =>
          hasSucceeded(exchange)
            ? "The API accepted the request, so perhaps only the logger left the key out."
            : "The API refuses such a block, unless only the logger left the key out.",
        fix: resendMessages(
          "Send the `thinking` key with every block, as an empty string where the reply had one. Look for a serialiser that leaves out empty values.",
        ),
      },
      {
        id: "trimmed",
        is: matchEveryChange((change, { readText: textOf }) => textOf(change).before.trim() === textOf(change).after.trim()),
        label: "The whitespace around a block's thinking text was trimmed",
      },
    ],
    effect:
      "The block's signature is intact. The documentation says that the API refuses edited thinking, though live requests have passed.",
    fix: resendMessages(`${REPLAY_AS_RETURNED} Do not trim, shorten or scrub thinking text: leave a block out whole instead.`),
  },
  "note",
);
