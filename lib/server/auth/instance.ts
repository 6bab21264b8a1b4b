import { type Auth, type BetterAuthOptions, betterAuth } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { accounts, serverSecrets, signIns, users, verifications } from "@/db/schema/auth";
import { publicOrigin } from "../guard";
import { newToken } from "../secret-token";

const SIGN_IN_DAYS = 14;

/** What signs the cookies. Unless the operator gives one, the first server stores one for all. */
async function authSecret(): Promise<string> {
  if (process.env.PREFIXSCOPE_AUTH_SECRET) return process.env.PREFIXSCOPE_AUTH_SECRET;
  const value = newToken().token;
  const [stored] = await database()
    .insert(serverSecrets)
    .values({ name: "auth", value })
    .onConflictDoUpdate({ target: serverSecrets.name, set: { value: sql`${serverSecrets.value}` } })
    .returning();
  return stored?.value ?? value;
}

/** None of better-auth's own routes is served but the OIDC callback: ours call its API, so it has no sign-up to leave open. */
export async function createAuth(extra: BetterAuthOptions = {}): Promise<Auth> {
  return betterAuth<BetterAuthOptions>({
    baseURL: publicOrigin() ?? "http://localhost",
    secret: await authSecret(),
    // Our hooks query while better-auth works, which would hang on the embedded database's one connection in a transaction.
    database: drizzleAdapter(database(), {
      provider: "pg",
      transaction: false,
      schema: { user: users, session: signIns, account: accounts, verification: verifications },
    }),
    emailAndPassword: { enabled: true, disableSignUp: true },
    user: { additionalFields: { role: { type: "string", input: false, defaultValue: "member" } } },
    session: { expiresIn: SIGN_IN_DAYS * 86_400, disableSessionRefresh: true },
    // Its limiter covers only its own routes; see throttle.ts.
    rateLimit: { enabled: false },
    telemetry: { enabled: false },
    // The arguments after the message can be Drizzle's errors, which hold their parameters.
    logger: { level: "error", log: (_level, message) => console.error(`Sign-in: ${String(message).split("\n")[0]}`) },
    advanced: { cookiePrefix: "prefixscope", ipAddress: { disableIpTracking: true } },
    ...extra,
  });
}

let instance: Auth | undefined;

/** Knows nothing of OIDC, so that a provider that is down holds up nobody who is signed in. */
export async function auth(): Promise<Auth> {
  instance ??= await createAuth();
  return instance;
}
