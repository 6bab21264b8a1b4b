import { openDatabase } from "@/db/open";
import { toExcerpt } from "@/lib/base/words";
import { ACCESS_EFFECTS } from "@/lib/protocol/access-effects";
import type { Caller } from "@/lib/server/caller";
import { describeFailure, isActionError } from "@/lib/server/errors";
import type { IssuedLink } from "@/lib/server/team/invitation-store";
import { invite } from "@/lib/server/team/invitations";
import { listMembers, type Member, removeMember, resetPassword, setRole } from "@/lib/server/team/members";

/** Whoever can open the database already has full access, so admin commands act with every permission. */
const OPERATOR: Caller = { kind: "local" };

class UsageError extends Error {}

function parseOrigin(url: string): string {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new UsageError("--url must be an http or https address.");
  return new URL(url).origin;
}

const describeLink = ({ url, expiresAt }: IssuedLink): string => `${url}\nIt works once, until ${expiresAt}.`;

/** The subcommands of `prefixscope admin` that concern members. Each method returns the text to print. */
export class AdminActions {
  constructor(private readonly members: Member[]) {}

  private findMemberId(email: string): string {
    const member = this.members.find((candidate) => candidate.email === email.trim().toLowerCase());
    if (!member) throw new UsageError(`No member has the address ${toExcerpt(email, 254)}. See \`prefixscope admin list\`.`);
    return member.id;
  }

  /** Every field goes through `excerpt`, because a name from an identity provider can hold terminal control codes. */
  async list(): Promise<string> {
    return this.members.map(({ email, role, name }) => `${toExcerpt(email, 254)}\t${role}\t${toExcerpt(name, 80)}`).join("\n");
  }

  async invite(email: string, role: string, url: string): Promise<string> {
    return describeLink(await invite(OPERATOR, { email, role }, parseOrigin(url)));
  }

  async setRole(email: string, role: string): Promise<string> {
    await setRole(OPERATOR, this.findMemberId(email), { role });
    return role === "admin" ? `${email} is now an admin.` : `${email} is now a member. ${ACCESS_EFFECTS.demote}`;
  }

  async resetPassword(email: string, url: string): Promise<string> {
    const link = await resetPassword(OPERATOR, this.findMemberId(email), parseOrigin(url));
    return `${describeLink(link)}\n${ACCESS_EFFECTS.resetPassword}`;
  }

  async remove(email: string): Promise<string> {
    await removeMember(OPERATOR, this.findMemberId(email));
    return `Removed ${email}. ${ACCESS_EFFECTS.remove}`;
  }
}

export async function withAdminActions(
  { data }: { data: string },
  action: (actions: AdminActions) => Promise<string>,
): Promise<string> {
  const db = await openDatabase({ dataDir: data, url: process.env.DATABASE_URL });
  try {
    const members = await listMembers(OPERATOR);
    if (members.length === 0) {
      throw new UsageError(`The database at ${db.location} has no accounts. \`serve --team\` prints a link for the first one.`);
    }
    return await action(new AdminActions(members));
  } catch (error) {
    throw isActionError(error) || error instanceof UsageError ? error : new Error(describeFailure(error));
  } finally {
    await db.close();
  }
}
