import { oidcSettings } from "../auth/oidc-settings";
import { isLoopback, publicOrigin } from "../guard";
import { issueInvitation } from "./invitation-store";
import { hasAccounts, isTeamMode, mode } from "./mode";

/** Refuses settings that would open a server without sign-in to other machines, or break its links. */
export function checkExposure({ host, team }: { host: string; team: boolean }): void {
  if (!team && !isLoopback(host)) {
    throw new Error(`--host ${host} lets other machines in, so it needs sign-in: add --team.`);
  }
  const text = process.env.PUBLIC_URL;
  if (text) {
    const url = URL.canParse(text) ? new URL(text) : null;
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new Error("PUBLIC_URL must be an address with no path, such as https://prefixscope.example.com.");
    }
    if (!team && !isLoopback(url.hostname)) {
      throw new Error("PUBLIC_URL is an address for other machines, so it needs sign-in: add --team.");
    }
  }
  if (oidcSettings() && !text) throw new Error("OIDC needs PUBLIC_URL, where the provider sends people back to.");
}

/** Settles the mode. It must have run before the first request is served. The notice is for the operator's terminal. */
export async function startAccess(options: {
  host: string;
  team: boolean;
  origin: string;
}): Promise<{ team: boolean; notice: string | null }> {
  Object.assign(mode(), { host: options.host, team: options.team });
  const team = await isTeamMode();
  if (!team) return { team, notice: null };
  if (await hasAccounts()) return { team, notice: options.team ? null : "This database has accounts, so sign-in is on." };
  const { url } = await issueInvitation(
    { kind: "first_admin", email: null, role: "admin", createdBy: null },
    publicOrigin() ?? options.origin,
  );
  return { team, notice: `Create the first admin with this one-time link: ${url}` };
}
