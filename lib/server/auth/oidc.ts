import type { Auth, User } from "better-auth";
import { APIError, getOAuthState, isAPIError } from "better-auth/api";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { z } from "zod";
import { database } from "@/db/connection";
import type { Role } from "../caller";
import { ActionError, isActionError } from "../errors";
import { parseInput } from "../input";
import { claimInvitation } from "../team/invitation-store";
import { createAuth } from "./instance";
import { oidcSettings } from "./oidc-settings";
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

let instance: Auth | undefined;

async function oidcAuth(): Promise<Auth> {
  const settings = oidcSettings();
  if (!settings) throw new ActionError(404, "no_oidc", "This server has no single sign-on.");
  instance ??= await createAuth({
    plugins: [
      genericOAuth({
        config: [
          { ...settings, providerId: PROVIDER_ID, scopes: ["openid", "email", "profile"], requireIdTokenVerification: true },
        ],
      }),
    ],
    databaseHooks: {
      user: { create: { before: admit } },
      // The provider only says who someone is. Its tokens are never used again, so they are not kept.
      account: {
        create: { before: async (account) => ({ data: { ...account, accessToken: null, refreshToken: null, idToken: null } }) },
      },
    },
    account: { updateAccountOnSignIn: false },
    onAPIError: { errorURL: "/sign-in" },
  });
  return instance;
}

const startInput = z.object({
  next: z
    .string()
    .max(4000)
    .regex(/^\/(?![/\\])[\x21-\x7e]*$/, "Give a path on this server.")
    .default("/"),
  invitation: z.string().max(200).optional(),
});

/** Answers with the provider's address, and sets the cookie that ties the way back to this browser. */
export async function startOidc(input: unknown, headers: Headers): Promise<Response> {
  const { next, invitation } = parseInput(startInput, input);
  const body = { provider: PROVIDER_ID, callbackURL: next, disableRedirect: true, additionalData: { invitation } };
  const result = await (await oidcAuth()).api.signInSocial({ body, headers, returnHeaders: true }).catch((error: unknown) => {
    throw isAPIError(error) ? new ActionError(502, "oidc_unreachable", "The sign-on provider cannot be reached.") : error;
  });
  return withCookies(result.headers, { url: result.response.url });
}

export async function finishOidc(request: Request): Promise<Response> {
  return (await oidcAuth()).handler(request);
}
