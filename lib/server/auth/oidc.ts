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
import { type OidcSettings, readOidcSettings } from "./oidc-settings";
import { respondWithCookies } from "./sign-in";

const PROVIDER_ID = "oidc";

/**
 * Runs before better-auth creates a user. An account at the provider is not enough: the sign-in must have started from an
 * invitation to that address.
 */
async function admitNewUser(user: User): Promise<{ data: User & { role: Role } }> {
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

/**
 * Runs before a sign-in. Someone who opens an invitation and then picks another member's account at the provider gets an error.
 */
async function requireInvited({ userId }: Session): Promise<void> {
  const token: unknown = (await getOAuthState())?.invitation;
  // For a new user, `admitNewUser` has used up the invitation, so none is found here.
  const invited = typeof token === "string" ? (await findInvitation(token))?.email : null;
  if (!invited) return;
  const [user] = await database().select({ email: users.email }).from(users).where(eq(users.id, userId));
  if (user?.email === invited) return;
  throw new APIError("FORBIDDEN", { code: "wrong_email", message: "This link is for another e-mail address." });
}

function buildAuthOptions(settings: OidcSettings): BetterAuthOptions {
  return {
    plugins: [
      genericOAuth({
        config: [
          { ...settings, providerId: PROVIDER_ID, scopes: ["openid", "email", "profile"], requireIdTokenVerification: true },
        ],
      }),
    ],
    databaseHooks: {
      user: { create: { before: admitNewUser } },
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
  const instance = await createAuth(buildAuthOptions(settings));
  return (await connectInTime(instance)) ? instance : null;
}

let connection: Promise<Auth | null> | undefined;

/**
 * The better-auth instance for single sign-on, or null if the provider does not answer. A failure is not cached, so the next
 * sign-in tries again.
 */
async function getOidcAuth(): Promise<Auth | null> {
  const settings = readOidcSettings();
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
  /** Set after a sign-in with the wrong account, which the provider would otherwise choose again without asking. */
  askAgain: z.boolean().default(false),
});

/** The page that the sign-in started from, to which a failure leads back. */
function findStartingPage({ next, invitation }: z.output<typeof startInput>): string {
  return invitation ? `/join/${encodeURIComponent(invitation)}` : `/sign-in?${new URLSearchParams({ next })}`;
}

/** Responds with the provider's sign-in URL, and sets the cookie that ties the provider's callback to this browser. */
export async function startOidc(input: unknown, headers: Headers): Promise<Response> {
  const start = parseInput(startInput, input);
  const instance = await getOidcAuth();
  if (!instance) throw new ActionError(502, "oidc_unreachable", "The sign-on provider cannot be reached. Try again.");
  const body = {
    provider: PROVIDER_ID,
    callbackURL: start.next,
    errorCallbackURL: findStartingPage(start),
    disableRedirect: true,
    additionalData: { invitation: start.invitation },
    // Every provider must honour "login", while "select_account" is optional.
    additionalParams: start.askAgain ? { prompt: "login" } : undefined,
  };
  const result = await instance.api.signInSocial({ body, headers, returnHeaders: true });
  return respondWithCookies(result.headers, { url: result.response.url });
}

export async function finishOidc(request: Request): Promise<Response> {
  const instance = await getOidcAuth();
  return (
    instance?.handler(request) ?? new Response(null, { status: 302, headers: { location: "/sign-in?error=oidc_unreachable" } })
  );
}
