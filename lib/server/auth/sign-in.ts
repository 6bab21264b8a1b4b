import { isAPIError } from "better-auth/api";
import { z } from "zod";
import { type Caller, requireAccount } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { emailField, passwordField } from "../team/fields";
import { auth } from "./instance";
import { throttled } from "./throttle";

/** Passes on better-auth's cookies and nothing else: its bodies hold the sign-in's token, which scripts should not see. */
export function withCookies(from: Headers, body: object = {}): Response {
  return Response.json(body, { headers: from.getSetCookie().map((cookie): [string, string] => ["set-cookie", cookie]) });
}

function refuseAs(refusal: ActionError): (error: unknown) => never {
  return (error) => {
    throw isAPIError(error) && error.statusCode < 500 ? refusal : error;
  };
}

export async function startSignIn(email: string, password: string, headers: Headers): Promise<Response> {
  const result = await (await auth()).api
    .signInEmail({ body: { email, password }, headers, returnHeaders: true })
    .catch(refuseAs(new ActionError(401, "wrong_password", "The e-mail address or the password is wrong.")));
  return withCookies(result.headers);
}

const givenPassword = z.string().max(128);

export async function signIn(input: unknown, headers: Headers): Promise<Response> {
  const { email, password } = parseInput(z.object({ email: emailField, password: givenPassword }), input);
  return throttled(email, headers, () => startSignIn(email, password, headers));
}

export async function signOut(caller: Caller, headers: Headers): Promise<Response> {
  requireAccount(caller);
  return withCookies((await (await auth()).api.signOut({ headers, returnHeaders: true })).headers);
}

/** Signs every other browser out. */
export async function changePassword(caller: Caller, input: unknown, headers: Headers): Promise<Response> {
  const { email } = requireAccount(caller);
  const passwords = parseInput(z.object({ currentPassword: givenPassword, newPassword: passwordField }), input);
  const result = await throttled(email, headers, async () =>
    (await auth()).api
      .changePassword({ body: { ...passwords, revokeOtherSessions: true }, headers, returnHeaders: true })
      .catch(refuseAs(new ActionError(403, "wrong_password", "The current password is wrong."))),
  );
  return withCookies(result.headers);
}
