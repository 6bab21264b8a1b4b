import { ValueCache } from "@/lib/json/value-cache";
import { ContentStore } from "@/lib/log/content-store";

/**
 * The messages that have been parsed and stored so far. Imports that share a `ReadingMemory` parse only messages that are new to
 * it.
 */
export class ReadingMemory {
  readonly cache = new ValueCache();
  readonly content = new ContentStore();
}
