import { ADJACENT_SPLIT } from "../adjacent-kind";
import { asSentBefore } from "../fixes";
import { defineCause } from "../rule";

export default defineCause<null>({
  title: "A thinking block is missing from the middle",
  severity: "break",
  kinds: [ADJACENT_SPLIT],
  shownAs: "removed",
  fix: asSentBefore(
    "Send every thinking block back, as each needs the one before it. If some must go, take them from the start or the end of the history, or all of them.",
  ),
});
