import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";

type WriteCallback = (error?: Error | null) => void;

const HANG_UP_CODES = new Set(["EPIPE", "ECONNRESET"]);
/** A keep-alive socket serves many requests, and must be patched only once. */
const patchedSockets = new WeakSet<Socket>();

/**
 * A server may answer, with a 413 for example, and hang up while the request's body is still being sent. Node destroys a socket at
 * the first write that fails, and the answer is lost unread. This patch holds back the write's error until the socket closes, which
 * happens once reading has reached the hang-up too.
 */
function deferWriteErrors(socket: Socket): void {
  if (patchedSockets.has(socket)) return;
  patchedSockets.add(socket);
  function deferHangUp(callback: WriteCallback): WriteCallback {
    return (error) => {
      const isHangUp = HANG_UP_CODES.has((error as NodeJS.ErrnoException | null)?.code ?? "");
      if (isHangUp && socket.readable) socket.once("close", () => callback(error));
      else callback(error);
    };
  }
  const { _write: write, _writev: writeMany } = socket;
  socket._write = (chunk, encoding, callback) => write.call(socket, chunk, encoding, deferHangUp(callback));
  if (writeMany) socket._writev = (chunks, callback) => writeMany.call(socket, chunks, deferHangUp(callback));
}

/**
 * Starts a request for `path` below `base`. The path is appended as text, so even `//other.example` cannot change the host.
 * This does not use `fetch`, which decompresses bodies, adds headers of its own, and gives up on a reply after five minutes.
 */
export function openRequest(base: URL, path: string, options: RequestOptions): ClientRequest {
  const protocol = base.protocol === "https:" ? https : http;
  const fullPath = base.pathname.replace(/\/$/, "") + path;
  return protocol.request(base, { ...options, path: fullPath }).on("socket", deferWriteErrors);
}
