import type { LogInput } from "@/lib/import/files/log-input";

/** An upload within all of these is held whole, and stored together with others. It takes no thread while it arrives. */
export const SMALL = { bytes: 12 * 1024 * 1024, files: 16, records: 10_000, requests: 200 };

const OPEN_OBJECT = "{".charCodeAt(0);

export interface SmallFile {
  name: string;
  chunks: Uint8Array[];
}

export type UploadInputs = Iterable<LogInput> | AsyncIterable<LogInput>;

async function* joined(chunks: Uint8Array[], rest?: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* chunks.splice(0);
  if (rest) yield* { [Symbol.asyncIterator]: () => rest };
}

export const inputsOf = (files: SmallFile[]): LogInput[] =>
  files.map(({ name, chunks }) => ({ name, bytes: joined([...chunks]) }));

/**
 * The files of a small upload. Of any other it gives the inputs again, from their start. Only plain JSON is small: what is
 * packed, or is YAML, can take long to read whatever its size.
 */
export async function receiveSmall(inputs: UploadInputs): Promise<{ files: SmallFile[] } | { inputs: UploadInputs }> {
  const later = (async function* (): AsyncGenerator<LogInput> {
    yield* inputs;
  })();
  const files: SmallFile[] = [];
  async function* resumed(current: LogInput): AsyncGenerator<LogInput> {
    yield* inputsOf(files.splice(0));
    yield current;
    yield* later;
  }

  let length = 0;
  for (let file = await later.next(); !file.done; file = await later.next()) {
    const [{ name }, bytes] = [file.value, file.value.bytes[Symbol.asyncIterator]()];
    const chunks: Uint8Array[] = [];
    for (let chunk = await bytes.next(); !chunk.done; chunk = await bytes.next()) {
      chunks.push(chunk.value);
      length += chunk.value.length;
      if (length > SMALL.bytes || chunks[0]?.[0] !== OPEN_OBJECT)
        return { inputs: resumed({ name, bytes: joined(chunks, bytes) }) };
    }
    if (files.length === SMALL.files) return { inputs: resumed({ name, bytes: joined(chunks) }) };
    files.push({ name, chunks });
  }
  return { files };
}
