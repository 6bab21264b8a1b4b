/** An expected failure of an action. Its message is sent to the client unchanged, so it must be safe to show. */
export class ActionError extends Error {
  override readonly name = "ActionError";

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** Further fields of the response body, beside `error`. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** Use this in place of `instanceof`, which fails because the launcher and each of Next's bundles have their own class. */
export function isActionError(error: unknown): error is ActionError {
  return error instanceof Error && error.name === "ActionError";
}

/** The `code` of an error and of each of its causes. A cause that is an array holds codes: see `toCloneableError`. */
export function listErrorCodes(error: unknown): string[] {
  if (!(error instanceof Error)) return Array.isArray(error) ? error : [];
  const causeCodes = listErrorCodes(error.cause);
  return "code" in error && typeof error.code === "string" ? [error.code, ...causeCodes] : causeCodes;
}

/** An error that is copied to another thread keeps only its message, stack and cause. So the codes travel as its cause. */
export function toCloneableError(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const cloneable = new Error(error.message, { cause: listErrorCodes(error) });
  cloneable.stack = error.stack;
  return cloneable;
}

/**
 * The driver's and the system's codes for a lost connection, and Postgres's: 08xxx for a connection fault, 57P0x for a server
 * that is stopping or starting, and 53300 for too many connections.
 */
const CONNECTION_LOST = /^(CONNECT|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|08...$|57P0.$|53300$)/;

/** Postgres's code for a full disk, and the system's for a full disk and an exhausted quota. */
const DISK_FULL = ["53100", "ENOSPC", "EDQUOT"];

export function isDiskFull(error: unknown): boolean {
  return listErrorCodes(error).some((code) => DISK_FULL.includes(code));
}

/** Whether the database was unreachable or its disk full. The work is then not at fault, and can be retried unchanged. */
export function isRetryable(error: unknown): boolean {
  return isDiskFull(error) || listErrorCodes(error).some((code) => CONNECTION_LOST.test(code));
}

/**
 * Describes an unexpected error for the server's log by its name, codes and stack frames. The message is left out because it can
 * hold a prompt: Drizzle's messages include the query's parameters, and `JSON.parse` quotes its input.
 */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return "Unknown error";
  const stack = error.stack ?? "";
  const messageAt = stack.indexOf(error.message);
  const linesAfterMessage = messageAt < 0 ? [] : stack.slice(messageAt + error.message.length).split("\n");
  const frames = linesAfterMessage.filter((line) => /^\s+at /.test(line));
  const heading = [error.name, ...listErrorCodes(error)].join(" ");
  return [heading, ...frames].join("\n");
}
