import { defineCause } from "../rule";

export default defineCause<null>({
  title: "A thinking block is missing from the middle",
  severity: "break",
  shownAs: "removed",
  fix: {
    advice: "Strip thinking only from the start or the end of the history, or all of it. Each block needs the one before it.",
  },
});
