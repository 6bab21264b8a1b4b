import { ValueCache } from "@/lib/json/value-cache";
import { ContentStore } from "@/lib/log/content-store";

/** What reading has learnt of the messages so far. Imports that share one parse only what none of them has sent before. */
export class ReadingMemory {
  readonly cache = new ValueCache();
  readonly content = new ContentStore();
}
