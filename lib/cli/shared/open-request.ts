import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";

type Written = (error?: Error | null) => void;

const HUNG_UP = new Set(["EPIPE", "ECONNRESET"]);
const prepared = new WeakSet<Socket>();

/**
 * A server may answer and hang up while a body is on its way. Node closes a socket at the first write that fails, with that
 * answer unread. So the failure is held back until reading has met the same end, which closes the socket.
 */
function readToTheEnd(socket: Socket): void {
  if (prepared.has(socket)) return;
  prepared.add(socket);
  const held =
    (done: Written): Written =>
    (error) => {
      if (socket.readable && HUNG_UP.has((error as NodeJS.ErrnoException | null)?.code ?? ""))
        socket.once("close", () => done(error));
      else done(error);
    };
  const { _write: write, _writev: writeAll } = socket;
  socket._write = (chunk, encoding, done) => write.call(socket, chunk, encoding, held(done));
  if (writeAll) socket._writev = (chunks, done) => writeAll.call(socket, chunks, held(done));
}

/**
 * A request for `path` below `base`, whose host no path can change.
 * Not `fetch`, which decompresses, adds headers of its own and gives up on a reply after five minutes.
 */
export function openRequest(base: URL, path: string, options: RequestOptions): ClientRequest {
  return (base.protocol === "https:" ? https : http)
    .request(base, { ...options, path: base.pathname.replace(/\/$/, "") + path })
    .on("socket", readToTheEnd);
}
