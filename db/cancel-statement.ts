import { connect } from "node:net";
import type postgres from "postgres";
import type { ParsedOptions, PendingQuery, Row, Sql } from "postgres";

/**
 * A cancel request goes over a connection of its own. The driver closes that connection as soon as the request is written, and
 * PgBouncer 1.18 then crashes, with all its clients. `psql` waits for the server to close it, and so does this. As with `psql` 15,
 * the request goes without TLS. It holds only the key that cancels one connection's statements.
 */

/** Longer than PgBouncer itself waits for Postgres to take a cancel request. */
const LINGER_MS = 30_000;

function openCancelSocket({ path }: ParsedOptions, host: string, port: number): postgres.SocketLike {
  const socket = connect(path ? { path } : { host, port }).unref();
  socket.setTimeout(LINGER_MS, () => socket.destroy());
  return {
    negotiated: true,
    end: (request) => socket.write(request ?? ""),
    destroy() {},
    // Nothing else may go out without TLS.
    write: () => !socket.destroy(),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    on: socket.on.bind(socket),
    off: socket.off.bind(socket),
  };
}

/** `source` is the pool that sent the statement. The driver opens the cancel request's socket before `cancel` returns. */
export function cancelStatement(statement: PendingQuery<Row[]>, { options }: Sql): Promise<unknown> {
  Object.assign(options, { socket: openCancelSocket });
  try {
    return statement.cancel();
  } finally {
    Object.assign(options, { socket: undefined });
  }
}
