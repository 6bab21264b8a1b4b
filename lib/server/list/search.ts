import { and, eq, like, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { imports, placements } from "@/db/schema/imports";
import { sessionAliases, sessionFiles, sessions } from "@/db/schema/sessions";

/** SQL conditions for the search box. A row matches if each word of the search occurs in one of its fields, ignoring case. */

export const splitSearchWords = (search: string): string[] => search.split(/\s+/).filter(Boolean);

const containsWord = (text: SQLWrapper, word: string): SQL => sql`strpos(lower(${text}), lower(${word})) > 0`;

export const hasWordInFileName = (word: string): SQL => sql`strpos(${sessionFiles.lowerName}, lower(${word})) > 0`;

/** The word may have the `#` that the screens put before a tag. */
function hasWordInTags(tags: PgColumn, word: string): SQL {
  return sql`(cardinality(${tags}) > 0 and ${containsWord(sql`'#' || array_to_string(${tags}, ' #')`, word)})`;
}

/** Eight or more hex digits, so that an ordinary word such as "face" is not taken for the start of an id. */
const isIdPrefix = (word: string): boolean => /^[0-9a-f]{8,}$/.test(word);

function hasWordInSession(word: string): SQL | undefined {
  const byId = [
    like(sessions.id, `${word}%`),
    eq(sessions.id, sql`(select ${sessionAliases.sessionId} from ${sessionAliases} where ${sessionAliases.id} = ${word})`),
  ];
  return or(
    containsWord(sql`coalesce(${sessions.customTitle}, ${sessions.title})`, word),
    hasWordInTags(sessions.tags, word),
    sql`${sessions.id} in (select ${sessionFiles.sessionId} from ${sessionFiles} where ${hasWordInFileName(word)})`,
    ...(isIdPrefix(word) ? byId : []),
  );
}

function hasWordInImport(word: string): SQL | undefined {
  return or(
    containsWord(imports.name, word),
    hasWordInTags(imports.tags, word),
    sql`${imports.id} in (select ${placements.importId} from ${placements} where ${containsWord(placements.file, word)})`,
    isIdPrefix(word) ? like(imports.id, `${word}%`) : undefined,
  );
}

/** Searches titles, tags, file names and ids. */
export const searchSessions = (search: string): SQL | undefined => and(...splitSearchWords(search).map(hasWordInSession));

/** Searches file names, tags and ids. */
export const searchImports = (search: string): SQL | undefined => and(...splitSearchWords(search).map(hasWordInImport));
