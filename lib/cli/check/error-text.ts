import type { ErrorExplanation } from "@/lib/model/api-error";
import { getAdviceWithoutLog, readPastedText } from "@/lib/model/pasted-text";
import type { PathInputs } from "../shared/read-paths";
import { formatLabelledLine } from "../shared/terminal";

/** Lets `check` explain an API error message that it is given in place of a log, as the browser does for a pasted error. */

/** A longer input cannot be an error message, even with a traceback. */
const MAX_BYTES = 2 * 1024 * 1024;

/** Keeps a copy of a small input while it is read as a log, because standard input can be read only once. */
export class InputCopy {
  private readonly chunks: Buffer[] = [];
  private length = 0;

  /** Passes the inputs through unchanged, copying their bytes as they are read. */
  async *watch(inputs: PathInputs): PathInputs {
    for await (const { name, bytes } of inputs) yield { name, bytes: this.copyChunks(bytes) };
  }

  explainError(): ErrorExplanation | null {
    if (this.length > MAX_BYTES) return null;
    const { explanation } = readPastedText(new TextDecoder().decode(Buffer.concat(this.chunks)));
    return explanation;
  }

  private async *copyChunks(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      this.length += chunk.length;
      if (this.length <= MAX_BYTES) this.chunks.push(Buffer.from(chunk));
      yield chunk;
    }
  }
}

export function formatApiError(error: ErrorExplanation): string[] {
  const { title, meaning, path, hint, remedy } = error;
  return [
    `API ERROR  ${title}`,
    `  ${meaning}`,
    ...(path ? [formatLabelledLine("block", path)] : []),
    ...(hint ? [formatLabelledLine("hint", hint)] : []),
    formatLabelledLine("fix", remedy),
    ...Object.values(getAdviceWithoutLog(error)).map((advice) => formatLabelledLine("note", advice)),
  ];
}
