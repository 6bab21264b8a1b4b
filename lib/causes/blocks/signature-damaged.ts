import type { Damage, Details } from "@/lib/analysis/blame/findings";
import { SEND_REPAIRED } from "../fixes";
import { defineCause } from "../rule";

const DAMAGES: Record<Damage, string> = {
  empty: "is empty",
  cut: "was cut short",
  joined: "was joined to other text",
  altered: "was altered or scrubbed",
};

export default defineCause<Details["signature_damaged"]>({
  title: "A signature was damaged",
  severity: "break",
  say: ({ detail: { damage } }) => damage && `A signature ${DAMAGES[damage]}`,
  fix: {
    advice:
      "Store signatures whole. When you assemble a stream, keep `signature_delta`, and exempt signatures from scrubbing and length limits.",
  },
  rescue: `drop_block does not help with a damaged signature. Meanwhile, ${SEND_REPAIRED}.`,
});
