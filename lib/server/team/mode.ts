import { database } from "@/db/connection";
import { gathered } from "../batcher";
import { isLoopback, publicOrigin } from "../guard";

interface Mode {
  team: boolean;
  /** The address that the server listens on. */
  host: string;
}

/** On `globalThis`, since the launcher and each of Next's bundles have their own copy of this module. */
const holder = globalThis as { prefixscopeMode?: Mode };

export function mode(): Mode {
  holder.prefixscopeMode ??= { team: false, host: "127.0.0.1" };
  return holder.prefixscopeMode;
}

export async function hasAccounts(): Promise<boolean> {
  return (await database().execute("select 1 from users limit 1")).length > 0;
}

/** Requests that arrive together share an answer, which is never older than any of them. */
const askTogether = gathered<null, boolean>({
  work: (group) => hasAccounts().then((found) => group.map(() => found)),
  failsAll: () => true,
});

/**
 * Once an account exists the database is in team mode, flag or no flag. Local mode asks on every request,
 * because another server on the same database can gain the first account at any time.
 */
export async function isTeamMode(): Promise<boolean> {
  if (!mode().team && (await askTogether(null))) mode().team = true;
  return mode().team;
}

/** Whether links to this server can open on another machine. */
export function isReachableByOthers(): boolean {
  const origin = publicOrigin();
  return !isLoopback(origin ? new URL(origin).hostname : mode().host);
}
