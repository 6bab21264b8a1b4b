import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import { hashParamsText } from "@/lib/log/request-keys";

/** One memo for each store, so that following an endless file frees a memo together with its store. */
const memos = new WeakMap<ContentStore, Map<Hash, Hash>>();

/** `hashParamsText` for stored parameters. It is memoized, since most requests of a log have the same parameters. */
export function hashKeyedParams(params: Hash, content: ContentStore): Hash {
  const memo = getOrCreate(memos, content, () => new Map<Hash, Hash>());
  return getOrCreate(memo, params, () => hashParamsText(content.text(params)));
}
