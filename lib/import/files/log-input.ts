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
