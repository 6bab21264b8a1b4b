import { type Hash, hashOf } from "@/lib/base/hash";
import { parseJson } from "@/lib/json/node";
import { objectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { NO_LIMITS } from "@/lib/log/limits";

/**
 * The hash that stands for a request's parameters in its keys. It is `params` itself, with one exception: the effort of a
 * Bedrock Converse request is left out.
 *
 * Release 0.1.0 did not store that effort, so no migration can work out the key that its rows would have with it. Leaving it out
 * is the only way for a log that is uploaded again to find them. All else about old keys is in `db/upgrade-request-keys.ts`.
 *
 * Example: `{"max_tokens":9,"output_config":{"effort":"max"},"outputConfig":{"effort":"max"}}` is hashed as `{"max_tokens":9}`.
 */
export function hashKeyedParams(params: Hash, content: ContentStore): Hash {
  const text = content.text(params);
  if (!text.includes('"outputConfig"')) return params;
  const parsed = parseJson(text, { limits: NO_LIMITS, cache: null });
  if (!parsed.get("outputConfig", "effort").exists) return params;

  const otherConfig = objectText(parsed.get("output_config").memberTexts().set("effort", undefined));
  const members = parsed.memberTexts();
  members.set("outputConfig", undefined);
  members.set("output_config", otherConfig === "{}" ? undefined : otherConfig);
  return hashOf(objectText(members));
}
