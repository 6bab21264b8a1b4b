import type { CacheFaultName } from "@/lib/model/cache-faults";
import type { EditPattern } from "./edit-pattern";
import { CHOOSES_TOOLS, describeRendering } from "./setup-patterns";
import { PROMPT } from "./signs";

/** Code that decides how a client uses the prompt cache. */

const REQUEST = /\b(?:model|messages|system|max tokens)\b/;

const PLACES_MARKER: EditPattern = {
  does: "places a cache marker",
  acts: [[/\bcache (?:control|point)\b/, 0.9]],
  setting: [
    [/\b(?:ephemeral|default)\b/, 0.6],
    [REQUEST, 0.5],
  ],
};

const SENDS_REQUEST: EditPattern = {
  does: "sends the request",
  acts: [[/\bmessages\W(?:create|stream)\b|\bconverse\b|\binvoke model\b/, 0.9]],
  setting: [[REQUEST, 0.9]],
};

const CALLS_IN_PARALLEL: EditPattern = {
  does: "starts calls in parallel",
  acts: [[/\bpromise\Wall\b|\bgather\b|\btask group\b|\bpool executor\b|\bp map\b/, 0.9]],
  setting: [[/\b(?:map|for|await|submit)\b/, 0.9]],
};

export function listCachePatterns(cause: CacheFaultName, kind: string): EditPattern[] {
  if (cause === "cache_marker_missing") return [SENDS_REQUEST];
  if (cause === "cache_parallel_writes") return [CALLS_IN_PARALLEL];
  if (cause !== "cache_prefix_varies") return [PLACES_MARKER];
  return [kind.startsWith("tool") ? CHOOSES_TOOLS : describeRendering(kind, [[PROMPT, 0.8]])];
}
