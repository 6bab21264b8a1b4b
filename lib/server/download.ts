export interface Download {
  /** Goes into a header as it is, so it must hold nothing from a log or a caller. */
  name: string;
  type: string;
  chunks: Iterable<string>;
}

/** A chunk is made only when the client is ready for it: an export can be a hundred times the size of what is stored. */
export function downloadResponse({ name, type, chunks }: Download): Response {
  const rest = chunks[Symbol.iterator]();
  const body = new ReadableStream<Uint8Array>({
    pull(controller): void {
      const { done, value } = rest.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
  return new Response(body, {
    headers: { "content-type": `${type}; charset=utf-8`, "content-disposition": `attachment; filename="${name}"` },
  });
}
