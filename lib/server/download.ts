export interface Download {
  /** Goes into a header unescaped, so it must hold no text from a log or a caller. */
  name: string;
  type: string;
  chunks: Iterable<string>;
}

/** Streams a download, making each chunk only when the client is ready. An export can be a hundred times the stored size. */
export function streamDownload({ name, type, chunks }: Download): Response {
  const remaining = chunks[Symbol.iterator]();
  const body = new ReadableStream<Uint8Array>({
    pull(controller): void {
      const { done, value } = remaining.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
  return new Response(body, {
    headers: { "content-type": `${type}; charset=utf-8`, "content-disposition": `attachment; filename="${name}"` },
  });
}
