import { type Caller, requireMember } from "../caller";
import { parseInput } from "../input";
import { actOnEach, idsSchema } from "./each-session";
import { retag, tagChangesSchema } from "./tags";

export interface TaggingResult {
  tagged: string[];
  /** The sessions that were left unchanged, because they would have had too many tags. */
  full: string[];
  missing: string[];
}

const inputSchema = tagChangesSchema.extend({ ids: idsSchema });

export async function tagSessions(caller: Caller, input: unknown): Promise<TaggingResult> {
  requireMember(caller);
  const { ids, ...changes } = parseInput(inputSchema, input);
  const { done, refused, missing } = await actOnEach(ids, (tx, chosen) => retag(tx, chosen, changes));
  return { tagged: done, full: refused, missing };
}
