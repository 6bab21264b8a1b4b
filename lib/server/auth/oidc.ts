import type { Auth, BetterAuthOptions, Session, User } from "better-auth";
import { APIError, getOAuthState } from "better-auth/api";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { users } from "@/db/schema/auth";
import type { Role } from "../caller";
import { ActionError, isActionError } from "../errors";
import { parseInput } from "../input";
import { claimInvitation, findInvitation } from "../team/invitation-store";
import { createAuth } from "./instance";
import { connectInTime } from "./oidc-deadline";
import { type OidcSettings, oidcSettings } from "./oidc-settings";
import { withCookies } from "./sign-in";

const PROVIDER_ID = "oidc";

/** An account at the provider is not enough to get in: a newcomer must have started from an invitation to their address. */
async function admit(user: User): Promise<{ data: User & { role: Role } }> {
  const token: unknown = (await getOAuthState())?.invitation;
  try {
    if (typeof token !== "string") throw new ActionError(403, "not_invited", "This address has no account.");
    const { kind, role } = await database().transaction((tx) => claimInvitation(tx, token, user.email));
    if (kind === "reset") throw new ActionError(403, "not_invited", "This address has no account.");
    return { data: { ...user, name: user.name || user.email, image: null, role } };
  } catch (error) {
    throw isActionError(error) ? new APIError("FORBIDDEN", { code: error.code, message: error.message }) : error;
  }
}

/** Whoever starts from an invitation and chooses a member's account is told so, and not signed in as that member. */
async function requireInvited({ userId }: Session): Promise<void> {
  const token: unknown = (await getOAuthState())?.invitation;
  // A newcomer's own invitation is used up by here.
  const invited = typeof token === "string" ? (await findInvitation(token))?.email : null;
  if (!invited) return;
  const [user] = await database().select({ email: users.email }).from(users).where(eq(users.id, userId));
  if (user?.email === invited) return;
  throw new APIError("FORBIDDEN", { code: "wrong_email", message: "This link is for another e-mail address." });
}

function optionsFor(settings: OidcSettings): BetterAuthOptions {
  return {
    plugins: [
      genericOAuth({
        config: [
          { ...settings, providerId: PROVIDER_ID, scopes: ["openid", "email", "profile"], requireIdTokenVerification: true },
        ],
      }),
    ],
    databaseHooks: {
      user: { create: { before: admit } },
      session: { create: { before: requireInvited } },
      // The provider only says who someone is. Its tokens are never used again, so they are not kept.
      account: {
        create: { before: async (account) => ({ data: { ...account, accessToken: null, refreshToken: null, idToken: null } }) },
      },
    },
    account: { updateAccountOnSignIn: false },
    onAPIError: { errorURL: "/sign-in" },
  };
}

async function connect(settings: OidcSettings): Promise<Auth | null> {
  const instance = await createAuth(optionsFor(settings));
  return (await connectInTime(instance)) ? instance : null;
}

let connection: Promise<Auth | null> | undefined;

/** Null where the provider does not answer. Only a success is kept, so the next person's try is a new one. */
async function oidcAuth(): Promise<Auth | null> {
  const settings = oidcSettings();
  if (!settings) throw new ActionError(404, "no_oidc", "This server has no single sign-on.");
  let instance: Auth | null = null;
  try {
    connection ??= connect(settings);
    instance = await connection;
    return instance;
  } finally {
    if (!instance) connection = undefined;
  }
}

const startInput = z.object({
  next: z
    .string()
    .max(4000)
    .regex(/^\/(?![/\\])[\x21-\x7e]*$/, "must be a path on this server")
    .default("/"),
  invitation: z.string().max(200).optional(),
  /** After a wrong account, which the provider would otherwise choose again without asking. */
  askAgain: z.boolean().default(false),
});

/** A failure leads back to the page that the sign-in started from. */
function startingPage({ next, invitation }: z.output<typeof startInput>): string {
  return invitation ? `/join/${encodeURIComponent(invitation)}` : `/sign-in?${new URLSearchParams({ next })}`;
}

/** Answers with the provider's address, and sets the cookie that ties the way back to this browser. */
export async function startOidc(input: unknown, headers: Headers): Promise<Response> {
  const start = parseInput(startInput, input);
  const instance = await oidcAuth();
  if (!instance) throw new ActionError(502, "oidc_unreachable", "The sign-on provider cannot be reached. Try again.");
  const body = {
    provider: PROVIDER_ID,
    callbackURL: start.next,
    errorCallbackURL: startingPage(start),
    disableRedirect: true,
    additionalData: { invitation: start.invitation },
    // Every provider must honour "login", while "select_account" is optional.
    additionalParams: start.askAgain ? { prompt: "login" } : undefined,
  };
  const result = await instance.api.signInSocial({ body, headers, returnHeaders: true });
  return withCookies(result.headers, { url: result.response.url });
}

export async function finishOidc(request: Request): Promise<Response> {
  const instance = await oidcAuth();
  return (
    instance?.handler(request) ?? new Response(null, { status: 302, headers: { location: "/sign-in?error=oidc_unreachable" } })
  );
}
