import { connect } from "node:net";
import type postgres from "postgres";
import type { ParsedOptions, PendingQuery, Row, Sql } from "postgres";

/**
 * Cancels a statement without crashing PgBouncer. Postgres takes a cancel request on a connection of its own. The driver closes
 * that connection as soon as the request is written, which crashes PgBouncer 1.18 and drops all its clients. So the driver gets
 * a socket that stays open until the server closes it, as psql's does.
 *
 * As with psql 15, the request is sent without TLS. It holds only the key that cancels one connection's statements.
 */

/** How long the socket stays open at most. It is longer than PgBouncer waits for Postgres to take a cancel request. */
const LINGER_MS = 30_000;

function openCancelSocket({ path }: ParsedOptions, host: string, port: number): postgres.SocketLike {
  const socket = connect(path ? { path } : { host, port }).unref();
  socket.setTimeout(LINGER_MS, () => socket.destroy());
  return {
    negotiated: true,
    end: (request) => socket.write(request ?? ""),
    destroy() {},
    // The driver sends the cancel request through `end`. Any other write closes the socket, as it would go out without TLS.
    write: () => !socket.destroy(),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    on: socket.on.bind(socket),
    off: socket.off.bind(socket),
  };
}

/**
 * `source` is the pool that sent the statement. The driver opens its socket before `cancel` returns, so the option can be reset
 * at once.
 */
export function cancelStatement(statement: PendingQuery<Row[]>, { options }: Sql): Promise<unknown> {
  Object.assign(options, { socket: openCancelSocket });
  try {
    return statement.cancel();
  } finally {
    Object.assign(options, { socket: undefined });
  }
}
