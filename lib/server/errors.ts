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

function codesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const own = "code" in error && typeof error.code === "string" ? [error.code] : [];
  return [...own, ...codesOf(error.cause)];
}

/** The driver's and the system's codes for a lost connection, and Postgres's for a server that is going down or full. */
const CONNECTION_LOST = /^(CONNECT|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|08...$|57P0.$|53300$)/;

export function isConnectionLost(error: unknown): boolean {
  return codesOf(error).some((code) => CONNECTION_LOST.test(code));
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
