import { readOidcSettings } from "../auth/oidc-settings";
import { getPublicOrigin, isLoopback } from "../guard";
import { issueInvitation } from "./invitation-store";
import { hasAccounts, isTeamMode } from "./mode";

/** Refuses settings that would expose a server without sign-in to other machines, or that would break its links. */
export function checkExposure({ host, team }: { host: string; team: boolean }): void {
  if (!team && !isLoopback(host)) {
    throw new Error(`--host ${host} lets other machines in, so it needs sign-in: add --team.`);
  }
  const publicUrl = process.env.PUBLIC_URL;
  if (publicUrl) {
    const url = URL.canParse(publicUrl) ? new URL(publicUrl) : null;
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new Error("PUBLIC_URL must be an address with no path, such as https://prefixscope.example.com.");
    }
    if (!team && !isLoopback(url.hostname)) {
      throw new Error("PUBLIC_URL is an address for other machines, so it needs sign-in: add --team.");
    }
  }
  if (readOidcSettings() && !publicUrl) throw new Error("OIDC needs PUBLIC_URL, where the provider sends people back to.");
}

/**
 * Decides whether sign-in is on, and issues the first admin's link if there is no account yet. Call it before serving the first
 * request. `notice` is for the operator's terminal.
 */
export async function startAccess(options: {
  hasTeamFlag: boolean;
  origin: string;
}): Promise<{ team: boolean; notice: string | null }> {
  const team = await isTeamMode();
  if (!team) return { team, notice: null };
  if (await hasAccounts()) return { team, notice: options.hasTeamFlag ? null : "This database has accounts, so sign-in is on." };
  const { url } = await issueInvitation(
    { kind: "first_admin", email: null, role: "admin", createdBy: null },
    getPublicOrigin() ?? options.origin,
  );
  return { team, notice: `Create the first admin with this one-time link: ${url}` };
}
