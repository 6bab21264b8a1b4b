import type { CacheFaultDetail, PromptPlace } from "@/lib/model/cache-faults";
import { MAX_MARKERS } from "@/lib/model/cache-rules";
import { identifyClient } from "../client";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";

/**
 * Plans where a fix puts cache markers. Moving a marker never affects thinking, but the API refuses a request with more than four
 * markers, with a one-hour marker after a 5-minute one, or with a top-level marker on Bedrock's runtime.
 *
 * Invariant: a request that the API accepted is still accepted after these steps.
 */

export type FaultSubject = Subject<CacheFaultDetail>;
type ExistingMarker = CacheFaultDetail["markers"][number];

/** The client's word for a marker. */
export const nameMarker = ({ exchange }: FaultSubject): string =>
  identifyClient(exchange).dialect.isConverse ? "a cachePoint" : "a cache_control marker";

/** A gateway may not pass the top-level field on, so it is offered only for Anthropic's own endpoint. */
export function canMarkAutomatically({ exchange }: FaultSubject): boolean {
  return (exchange.platform === "anthropic" || exchange.platform === "unknown") && !identifyClient(exchange).dialect.isChat;
}

const unmark = ({ path, automatic }: ExistingMarker): FixStep => ({ do: "unmark", path: automatic ? null : path });

/** Frees markers for `count` new ones. The first of the messages and those before the end of `system` are the least useful. */
function makeRoom({ markers }: CacheFaultDetail, count: number): FixStep[] {
  const lastInSetup = markers.findLast(({ path }) => !path.startsWith("messages"));
  const spare = markers.filter((marker) => marker !== lastInSetup && marker !== markers.at(-1));
  return spare.slice(0, Math.max(0, markers.length + count - MAX_MARKERS)).map(unmark);
}

/** A new marker takes the lifetime of the marker after it, so that the hour stays first. */
function markPlace({ markers }: CacheFaultDetail, { path, position }: PromptPlace): FixStep {
  const isBeforeHour = markers.some((marker) => marker.position >= position && marker.lifetime === "1h");
  return { do: "mark", path, ...(isBeforeHour && { ttl: "1h" as const }) };
}

/** A marker on a message was once on the last block, where the API refuses a top-level marker with another lifetime. */
function markAutomatically({ markers }: CacheFaultDetail): FixStep {
  const last = markers.at(-1);
  const needsHour = last?.lifetime === "1h" && last.path.startsWith("messages");
  return { do: "set", fields: { cache_control: { type: "ephemeral", ...(needsHour && { ttl: "1h" }) } } };
}

/** The steps that add a marker at `place` unless there is one, and with `newest`, one that follows the newest message. */
export function addMarkers(subject: FaultSubject, place: PromptPlace | null, { newest = false } = {}): FixStep[] {
  const { detail } = subject;
  // The top-level marker does not count, because it leaves its block as soon as another follows.
  const isNew = place !== null && !detail.markers.some(({ path, automatic }) => path === place.path && !automatic);
  const moving: FixStep = canMarkAutomatically(subject) ? markAutomatically(detail) : { do: "mark_newest" };
  const steps = [...(isNew ? [markPlace(detail, place)] : []), ...(newest ? [moving] : [])];
  return [...makeRoom(detail, steps.length), ...steps];
}

/** The end of a sentence that starts "Cache the conversation as it grows:". */
export function describeMovingMarker(subject: FaultSubject): string {
  return canMarkAutomatically(subject)
    ? "set top-level cache_control, which marks the last block of every request."
    : `on every request, put ${nameMarker(subject)} at the end of the newest message, and take it off the older ones.`;
}

/** The fix for a prompt that repeats unmarked: a marker at `place`, and in a conversation one that follows the newest message. */
export function markWhatRepeats(subject: FaultSubject, place: PromptPlace | null): Remedy {
  const { inConversation } = subject.detail;
  const sentences = [
    place && `Put ${nameMarker(subject)} at the end of the part that the calls share.`,
    inConversation && `Cache each conversation as it grows: ${describeMovingMarker(subject)}`,
  ];
  return { advice: sentences.filter(Boolean).join(" "), steps: addMarkers(subject, place, { newest: inConversation }) };
}
