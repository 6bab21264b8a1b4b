import { addMarkers, nameMarker } from "../fixes/markers";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_after_varying", {
  effect:
    "The calls begin alike, but an entry is written only at a marker. So each call writes the shared part again, and none reads it.",
  fix: (subject) => ({
    advice: `Put ${nameMarker(subject)} at the end of the part that the calls share. Keep the later marker only if the conversation goes on: otherwise it pays for a write that nothing reads.`,
    steps: addMarkers(subject, subject.detail.belongsAt),
  }),
});
