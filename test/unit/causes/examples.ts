import { ACTS } from "./act-examples";
import { BLOCKS } from "./block-examples";
import { CACHE } from "./cache-examples";
import { CHECKS } from "./check-examples";
import { EDITS } from "./edit-examples";
import type { Catalogue } from "./example";
import { NOTES } from "./note-examples";
import { REFUSED } from "./refused-examples";

export const EXAMPLES: Catalogue = Object.fromEntries(
  Object.entries({ ...EDITS, ...BLOCKS, ...CHECKS, ...NOTES, ...CACHE }).map(([cause, own]) => [
    cause,
    { ...own, finds: [...own.finds, ...(ACTS[cause]?.finds ?? []), ...(REFUSED[cause]?.finds ?? [])] },
  ]),
);
