import { addMarkers, describeMovingMarker } from "../fixes/markers";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_messages_unmarked", {
  effect: "Only the tools and the system prompt can be cached, so every turn pays for the whole history in full.",
  fix: (subject) => ({
    advice: `Keep the markers that you have, and cache the conversation as it grows: ${describeMovingMarker(subject)}`,
    steps: addMarkers(subject, null, { newest: true }),
  }),
});
