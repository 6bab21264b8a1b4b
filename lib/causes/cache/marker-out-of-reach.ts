import { LOOK_BACK_POSITIONS } from "@/lib/model/cache-rules";
import { addMarkers, nameMarker } from "../fixes/markers";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_out_of_reach", {
  effect: `A marker searches ${LOOK_BACK_POSITIONS} positions, its own included. The turn added more blocks than that, so the previous request's entry was alive and was written again.`,
  fix: (subject) => ({
    advice: `When a turn adds many blocks, also put ${nameMarker(subject)} on the block where the previous request's last marker stood.`,
    // After an edit, the previous request's paths may name other blocks.
    steps: subject.request.edits.length === 0 ? addMarkers(subject, subject.detail.belongsAt) : [],
  }),
});
