import { addMarkers, describeMovingMarker, nameMarker } from "../fixes/markers";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_left_behind", {
  effect: ({ detail }) =>
    detail.belongsAt
      ? "The calls share more of their prompt than the marker covers, and each pays for that part in full."
      : "The marker stays on an old message, so every turn pays in full for all that came after it.",
  fix(subject) {
    const { belongsAt, inConversation } = subject.detail;
    const sentences = [
      belongsAt && `Put ${nameMarker(subject)} at the end of the part that the calls share.`,
      inConversation && `Cache each conversation as it grows: ${describeMovingMarker(subject)}`,
    ];
    return { advice: sentences.filter(Boolean).join(" "), steps: addMarkers(subject, belongsAt, { newest: inConversation }) };
  },
});
