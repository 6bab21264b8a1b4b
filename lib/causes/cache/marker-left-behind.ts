import { markWhatRepeats } from "../fixes/markers";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_left_behind", {
  effect: ({ detail }) =>
    detail.belongsAt
      ? "The calls share more of their prompt than the marker covers, and each pays for that part in full."
      : "The marker stays on an old message, so every turn pays in full for all that came after it.",
  fix: (subject) => markWhatRepeats(subject, subject.detail.belongsAt),
});
