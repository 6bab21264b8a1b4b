import { and, eq, like, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { imports, placements } from "@/db/schema/imports";
import { sessionAliases, sessionFiles, sessions } from "@/db/schema/sessions";

/** A search finds what has each of its words somewhere, in any case. */

export const wordsOf = (search: string): string[] => search.split(/\s+/).filter(Boolean);

const holds = (text: SQLWrapper, word: string): SQL => sql`strpos(lower(${text}), lower(${word})) > 0`;

export const fileHolds = (word: string): SQL => sql`strpos(${sessionFiles.lowerName}, lower(${word})) > 0`;

/** With or without the `#` that the screens put before a tag. */
function inTags(tags: PgColumn, word: string): SQL {
  return sql`(cardinality(${tags}) > 0 and ${holds(sql`'#' || array_to_string(${tags}, ' #')`, word)})`;
}

/** Enough of an id that no common word is taken for one. */
const startsAnId = (word: string): boolean => /^[0-9a-f]{8,}$/.test(word);

function inSession(word: string): SQL | undefined {
  const byId = [
    like(sessions.id, `${word}%`),
    eq(sessions.id, sql`(select ${sessionAliases.sessionId} from ${sessionAliases} where ${sessionAliases.id} = ${word})`),
  ];
  return or(
    holds(sql`coalesce(${sessions.customTitle}, ${sessions.title})`, word),
    inTags(sessions.tags, word),
    sql`${sessions.id} in (select ${sessionFiles.sessionId} from ${sessionFiles} where ${fileHolds(word)})`,
    ...(startsAnId(word) ? byId : []),
  );
}

function inImport(word: string): SQL | undefined {
  return or(
    holds(imports.name, word),
    inTags(imports.tags, word),
    sql`${imports.id} in (select ${placements.importId} from ${placements} where ${holds(placements.file, word)})`,
    startsAnId(word) ? like(imports.id, `${word}%`) : undefined,
  );
}

/** By title, tag, file name or id. */
export const sessionsMatching = (search: string): SQL | undefined => and(...wordsOf(search).map(inSession));

/** By file name, tag or id. */
export const importsMatching = (search: string): SQL | undefined => and(...wordsOf(search).map(inImport));
