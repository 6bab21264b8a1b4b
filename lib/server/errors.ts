/** A refusal that the caller may read. Its message goes into the reply as it is. */
export class ActionError extends Error {
  override readonly name = "ActionError";

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** Further fields of the reply, beside `error`. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** By name, since the launcher and each of Next's bundles have their own copy of the class. */
export function isActionError(error: unknown): error is ActionError {
  return error instanceof Error && error.name === "ActionError";
}

export function codesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return Array.isArray(error) ? error : [];
  const own = "code" in error && typeof error.code === "string" ? [error.code] : [];
  return [...own, ...codesOf(error.cause)];
}

/** For another thread, which gets an error's message, stack and cause, and no other field. */
export function withCodesAsCause(error: unknown): unknown {
  return error instanceof Error
    ? Object.assign(new Error(error.message, { cause: codesOf(error) }), { stack: error.stack })
    : error;
}

/** The driver's and the system's codes for a lost connection, and Postgres's for a server that is going down or full. */
const CONNECTION_LOST = /^(CONNECT|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|08...$|57P0.$|53300$)/;

/** Postgres's code, and the system's for a disk and for a quota. */
const DISK_FULL = ["53100", "ENOSPC", "EDQUOT"];

export function isDiskFull(error: unknown): boolean {
  return codesOf(error).some((code) => DISK_FULL.includes(code));
}

/** The database is out of reach or of room. The work is not at fault, and can be tried again as it is. */
export function isConnectionLost(error: unknown): boolean {
  return isDiskFull(error) || codesOf(error).some((code) => CONNECTION_LOST.test(code));
}

const shared = globalThis as { prefixscopeDiskFullAt?: number };

/** At most once a minute, since uploaders keep trying and the log may lie on that disk. */
export function logDiskFull(): void {
  if (Date.now() - (shared.prefixscopeDiskFullAt ?? 0) < 60_000) return;
  shared.prefixscopeDiskFullAt = Date.now();
  console.error("The disk is full, so uploads are refused. Free some space for the database and the temporary folder.");
}

/**
 * An unexpected error for the server's log: its kind, codes and stack, never its message.
 * Drizzle's messages hold the query's parameters and `JSON.parse` quotes its input, so either can hold a prompt.
 */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return "Unknown error";
  const stack = error.stack ?? "";
  const messageAt = stack.indexOf(error.message);
  const frames = messageAt < 0 ? [] : stack.slice(messageAt + error.message.length).split("\n");
  return [[error.name, ...codesOf(error)].join(" "), ...frames.filter((line) => /^\s+at /.test(line))].join("\n");
}
