import { formatApproximate, formatInteger } from "@/lib/base/words";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_too_short", {
  effect: ({ detail: { prefixTokens, minimum } }) =>
    `It has about ${formatApproximate(prefixTokens)} tokens, and this model caches nothing under ${formatInteger(minimum ?? 0)}. The API ignores such a marker without an error.`,
  fix: {
    advice:
      "Move more of the text that the calls share before the marker, such as instructions or examples, until it reaches the minimum. A read costs a tenth of plain input or less, so a longer prefix can be the cheaper one. If there is no such text, the marker does no harm.",
  },
});
