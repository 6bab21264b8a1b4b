export interface LogInput {
  name: string;
  bytes: AsyncIterable<Uint8Array>;
}

/** A file that no container wraps. `head` is the start of `bytes`. */
export interface PlainFile extends LogInput {
  head: Buffer;
}

/** The fault lies in one file's bytes, so the import goes on with the next. */
export class DamagedFile extends Error {}

/** The bytes that came before the fault may be wrong too. One flipped bit would read as an edit, so none of them is used. */
export class CorruptFile extends DamagedFile {}
