import type { Exchange } from "@/lib/analysis/read/exchange";
import { readMarker } from "@/lib/model/cache-rules";
import { markWhatRepeats } from "../fixes/markers";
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
    const { belongsAt, setupEnd } = subject.detail;
    if (wasRemovedByGateway(subject.exchange)) return { advice: "Have the gateway pass cache_control on unchanged." };
    return markWhatRepeats(subject, belongsAt ?? setupEnd);
  },
});
