import { isAPIError } from "better-auth/api";
import { z } from "zod";
import { type Caller, requireAccount } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { emailField, passwordField } from "../team/fields";
import { getAuth } from "./instance";
import { runThrottled } from "./throttle";

/**
 * Responds with better-auth's cookies but not its body, which holds the sign-in's token. Scripts on the page should not see
 * that.
 */
export function respondWithCookies(from: Headers, body: object = {}): Response {
  return Response.json(body, { headers: from.getSetCookie().map((cookie): [string, string] => ["set-cookie", cookie]) });
}

/** Makes an error handler that replaces better-auth's 4xx errors with `refusal`. */
function refuseAs(refusal: ActionError): (error: unknown) => never {
  return (error) => {
    throw isAPIError(error) && error.statusCode < 500 ? refusal : error;
  };
}

export async function startSignIn(email: string, password: string, headers: Headers): Promise<Response> {
  const result = await (await getAuth()).api
    .signInEmail({ body: { email, password }, headers, returnHeaders: true })
    .catch(refuseAs(new ActionError(401, "wrong_password", "The e-mail address or the password is wrong.")));
  return respondWithCookies(result.headers);
}

const givenPassword = z.string().max(128);

export async function signIn(input: unknown, headers: Headers): Promise<Response> {
  const { email, password } = parseInput(z.object({ email: emailField, password: givenPassword }), input);
  return runThrottled(email, headers, () => startSignIn(email, password, headers));
}

export async function signOut(caller: Caller, headers: Headers): Promise<Response> {
  requireAccount(caller);
  return respondWithCookies((await (await getAuth()).api.signOut({ headers, returnHeaders: true })).headers);
}

/** Also signs the user out of every other browser. */
export async function changePassword(caller: Caller, input: unknown, headers: Headers): Promise<Response> {
  const { email } = requireAccount(caller);
  const passwords = parseInput(z.object({ currentPassword: givenPassword, newPassword: passwordField }), input);
  const result = await runThrottled(email, headers, async () =>
    (await getAuth()).api
      .changePassword({ body: { ...passwords, revokeOtherSessions: true }, headers, returnHeaders: true })
      .catch(refuseAs(new ActionError(403, "wrong_password", "The current password is wrong."))),
  );
  return respondWithCookies(result.headers);
}
