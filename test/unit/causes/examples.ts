import { BLOCKS } from "./block-examples";
import { CHECKS } from "./check-examples";
import { EDITS } from "./edit-examples";
import type { Catalogue } from "./example";
import { NOTES } from "./note-examples";

export const EXAMPLES: Catalogue = { ...EDITS, ...BLOCKS, ...CHECKS, ...NOTES };
