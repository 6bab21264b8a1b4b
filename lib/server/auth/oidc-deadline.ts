import type { Auth } from "better-auth";

/** better-auth sets no time limit on its calls to the provider, and Node's own is five minutes. */
const DEADLINE_MS = 8000;

/** Resolves to the call's result, or to null if the deadline passes first. */
async function raceDeadline<Answer>(call: Promise<Answer>): Promise<Answer | null> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<null>((resolve) => {
    timer = setTimeout(resolve, DEADLINE_MS, null);
  });
  return Promise.race([call, deadline]).finally(() => clearTimeout(timer));
}

/**
 * Waits for better-auth to read the provider's discovery document, and returns false if that fails. It also puts the deadline on
 * later calls to the provider, where a timeout fails only that sign-in.
 */
export async function connectInTime(instance: Auth): Promise<boolean> {
  const provider = (await raceDeadline(instance.$context))?.socialProviders[0];
  if (!provider) return false;
  const { validateAuthorizationCode, getUserInfo } = provider;
  provider.validateAuthorizationCode = (code) => raceDeadline(validateAuthorizationCode(code));
  provider.getUserInfo = (tokens) => raceDeadline(getUserInfo(tokens));
  return true;
}
