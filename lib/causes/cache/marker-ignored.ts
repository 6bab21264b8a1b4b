import { formatApproximate } from "@/lib/base/words";
import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_marker_ignored", {
  effect: ({ detail }) =>
    `It marks about ${formatApproximate(detail.prefixTokens)} tokens, which is enough, yet the reply shows nothing written or read.`,
  fix: {
    advice:
      "Look downstream of this log, for a gateway, proxy or library that drops the marker or leaves the cache's counts out of usage. To find it, log the same call on its far side.",
  },
});
