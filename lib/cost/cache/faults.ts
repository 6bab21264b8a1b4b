import type { CacheFaultDetail, CacheFaultName } from "@/lib/model/cache-faults";
import type { CacheUse } from "./cache-use";
import type { Divergence } from "./divergence";
import { formatPointPath, type PromptPoint } from "./prompt";

/** One request at which a fault in the use of the cache shows. */
export interface FaultSite<Finding = unknown> {
  cause: CacheFaultName;
  use: CacheUse<Finding>;
  /** The block at which a marker belongs. Null if the fix is the marker that follows the newest message, or is no marker. */
  belongsAt: PromptPoint | null;
  /** For a fault between conversations: where the request differs from another call. */
  divergence?: Divergence;
  /** The size of the prefix that the fault is about. */
  prefixTokens: number;
}

/** All the requests of a log that show one fault. It becomes one finding, however many conversations they are in. */
export interface CacheFault<Finding = unknown> {
  /** In time order. The finding's message, diff and fix are about the first. */
  sites: [FaultSite<Finding>, ...FaultSite<Finding>[]];
}

/** Sites with the same key are one fault. */
export function getFaultKey({ cause, belongsAt }: FaultSite): string {
  return cause === "cache_prefix_varies" && belongsAt?.message === 0 ? `${cause} in the first message` : cause;
}

/** What a cause's file needs in order to write its sentences and its fix. */
export function describeFault({ sites }: CacheFault): CacheFaultDetail {
  const [{ use, belongsAt, divergence, prefixTokens }] = sites;
  const { markers, opening, minimum, canPing } = use.prompt;
  const setupEnd = opening.findLast(({ message }) => message < 0);
  const toPlace = (point: PromptPoint): { path: string; position: number } => ({
    path: formatPointPath(point),
    position: point.position,
  });
  return {
    requests: sites.length,
    markers: markers.map(({ point, lifetime, automatic }) => ({ ...toPlace(point), lifetime, automatic })),
    belongsAt: belongsAt && toPlace(belongsAt),
    setupEnd: setupEnd ? toPlace(setupEnd) : null,
    inConversation: sites.some((site) => site.use.parent !== null),
    prefixTokens,
    minimum,
    canPing,
    varyingLines: divergence?.varyingLines ?? [],
  };
}
