import { type Auth, type BetterAuthOptions, betterAuth } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { accounts, serverSecrets, signIns, users, verifications } from "@/db/schema/auth";
import { getPublicOrigin } from "../guard";
import { generateToken } from "../secret-token";

const SIGN_IN_DAYS = 14;

/** The key that signs cookies. Unless the operator sets one, the first server generates it and stores it for the others. */
async function loadAuthSecret(): Promise<string> {
  if (process.env.PREFIXSCOPE_AUTH_SECRET) return process.env.PREFIXSCOPE_AUTH_SECRET;
  const value = generateToken().token;
  const [stored] = await database()
    .insert(serverSecrets)
    .values({ name: "auth", value })
    // An update that changes nothing, so that `returning` gives the stored row.
    .onConflictDoUpdate({ target: serverSecrets.name, set: { value: sql`${serverSecrets.value}` } })
    .returning();
  return stored?.value ?? value;
}

/**
 * Configures better-auth. Of its own routes only the OIDC callback is served, and our routes call its API. So its sign-up route
 * is never exposed.
 */
export async function createAuth(extra: BetterAuthOptions = {}): Promise<Auth> {
  return betterAuth<BetterAuthOptions>({
    baseURL: getPublicOrigin() ?? "http://localhost",
    secret: await loadAuthSecret(),
    // Our hooks run queries while better-auth works. Inside its transaction, they would hang on the embedded database's one
    // connection.
    database: drizzleAdapter(database(), {
      provider: "pg",
      transaction: false,
      schema: { user: users, session: signIns, account: accounts, verification: verifications },
    }),
    emailAndPassword: { enabled: true, disableSignUp: true },
    user: { additionalFields: { role: { type: "string", input: false, defaultValue: "member" } } },
    session: { expiresIn: SIGN_IN_DAYS * 86_400, disableSessionRefresh: true },
    // Its rate limiter covers only its own routes. Ours is in throttle.ts.
    rateLimit: { enabled: false },
    telemetry: { enabled: false },
    // Only the message's first line is logged. The other arguments can be Drizzle's errors, which hold query parameters.
    logger: { level: "error", log: (_level, message) => console.error(`Sign-in: ${String(message).split("\n")[0]}`) },
    advanced: { cookiePrefix: "prefixscope", ipAddress: { disableIpTracking: true } },
    ...extra,
  });
}

let instance: Auth | undefined;

/**
 * The instance for cookies and passwords. It has no OIDC provider, so an outage there does not affect people who are signed in.
 */
export async function getAuth(): Promise<Auth> {
  instance ??= await createAuth();
  return instance;
}
