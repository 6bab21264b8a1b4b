import type { Exchange } from "@/lib/analysis/read/exchange";
import { readMarker } from "@/lib/model/cache-rules";
import { addMarkers, describeMovingMarker, nameMarker } from "../fixes/markers";
import { defineCacheFault } from "../rule";

function hasMarker({ params, tools, system, history }: Exchange): boolean {
  const blocks = [...tools.tools, ...system.blocks, ...(history.message?.blocks ?? [])];
  return readMarker(params) !== null || blocks.some(({ cache }) => cache.marker);
}

const wasRemovedByGateway = ({ sentByClient }: Exchange): boolean => sentByClient !== null && hasMarker(sentByClient);

export default defineCacheFault("cache_marker_missing", {
  say: ({ exchange }) => (wasRemovedByGateway(exchange) ? "The gateway removes the client's cache markers" : null),
  effect: "The API caches a prompt only up to a marker, so text that was just sent is paid for in full again.",
  fix(subject) {
    const { belongsAt, setupEnd, inConversation } = subject.detail;
    if (wasRemovedByGateway(subject.exchange)) return { advice: "Have the gateway pass cache_control on unchanged." };
    const place = belongsAt ?? setupEnd;
    const sentences = [
      place && `Put ${nameMarker(subject)} at the end of the part that the calls share.`,
      inConversation && `Cache each conversation as it grows: ${describeMovingMarker(subject)}`,
    ];
    return { advice: sentences.filter(Boolean).join(" "), steps: addMarkers(subject, place, { newest: inConversation }) };
  },
});
