import type { Auth } from "better-auth";

/** better-auth sets no time limit on its calls to the provider, and Node's own is five minutes. */
const DEADLINE_MS = 8000;

/** The provider's answer, or null where it comes too late. */
async function inTime<Answer>(call: Promise<Answer>): Promise<Answer | null> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<null>((resolve) => {
    timer = setTimeout(resolve, DEADLINE_MS, null);
  });
  return Promise.race([call, deadline]).finally(() => clearTimeout(timer));
}

/**
 * Waits for an instance to read the provider's discovery document, and puts the same deadline on its later calls, where
 * null fails that one sign-in. False: the instance has no provider, and is of no use.
 */
export async function connectInTime(instance: Auth): Promise<boolean> {
  const provider = (await inTime(instance.$context))?.socialProviders[0];
  if (!provider) return false;
  const { validateAuthorizationCode, getUserInfo } = provider;
  provider.validateAuthorizationCode = (code) => inTime(validateAuthorizationCode(code));
  provider.getUserInfo = (tokens) => inTime(getUserInfo(tokens));
  return true;
}
