/** What the constructor of a Response cannot set. */
function dressedAs(original: Response, copy: Response): Response {
  const { url, redirected, type, headers, status, statusText, ok } = original;
  const clone = (): Response => dressedAs(original, Response.prototype.clone.call(copy));
  const members = Object.entries({ url, redirected, type, headers, status, statusText, ok, clone }).map(([name, value]) => [
    name,
    { value, configurable: true },
  ]);
  return Object.defineProperties(copy, Object.fromEntries(members));
}

/** A server can send a status or a reason that the constructor refuses. */
function initOf({ status, statusText, headers }: Response): ResponseInit {
  const isPlain = /^[\t\x20-\x7e]*$/.test(statusText);
  return { headers, status: status >= 200 && status <= 599 ? status : 502, statusText: isPlain ? statusText : "" };
}

export interface ReplyWatcher {
  /** Returns whether it wants more chunks. */
  onChunk(chunk: Uint8Array): boolean;
  /** The body has ended, whole or not, or no more of it is wanted. */
  onEnd(): void;
}

/**
 * Gives the caller the same reply, each chunk as it arrives. The watcher gets each chunk and the end before the caller does, even if
 * the caller never reads. `clone` would not do: while a clone reads on, a caller that cancels a stream no longer stops the model.
 */
export function watchReply(
  original: Response,
  body: ReadableStream<Uint8Array>,
  watcher: ReplyWatcher,
  signal?: AbortSignal | null,
): Response {
  /** The reads that the copy has started, and the caller has yet to get. */
  const ahead: Promise<ReadableStreamReadResult<Uint8Array>>[] = [];
  let [copying, cancelled] = [true, false];
  let wake = (): void => {};

  const stream = new ReadableStream({
    type: "bytes",
    async pull(controller) {
      for (;;) {
        while (ahead.length === 0 && copying) await new Promise<void>((resolve) => (wake = resolve));
        signal?.throwIfAborted();
        const { done, value } = await (ahead.shift() ?? reader.read());
        if (cancelled) return;
        // A byte stream takes a chunk's memory for itself, and no empty chunk.
        if (value?.length) return controller.enqueue(new Uint8Array(value));
        if (!done) continue;
        controller.close();
        return controller.byobRequest?.respond(0);
      }
    },
    cancel(reason) {
      cancelled = true;
      return reader.cancel(reason);
    },
  });
  const response = dressedAs(original, new Response(stream, initOf(original)));
  const reader = body.getReader();

  async function copy(): Promise<void> {
    try {
      for (;;) {
        const reading = reader.read();
        ahead.push(reading);
        wake();
        const { done, value } = await reading;
        if (done || !watcher.onChunk(value)) break;
      }
    } catch {
      // The caller meets the same error in its turn.
    }
    copying = false;
    watcher.onEnd();
    wake();
  }
  void copy();
  return response;
}
