import { boolean, index, integer, pgTable, text, timestamp, unique } from "drizzle-orm/pg-core";
import { referenceOwner } from "../columns";

/** `users`, `sign_ins`, `accounts` and `verifications` belong to the better-auth library, which dictates their fields. */

const timestamps = {
  createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
  updatedAt: timestamp("updated_at", { withTimezone: true }).notNull().defaultNow(),
};

export const users = pgTable("users", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  email: text("email").notNull().unique(),
  emailVerified: boolean("email_verified").notNull().default(false),
  image: text("image"),
  role: text("role", { enum: ["admin", "member"] })
    .notNull()
    .default("member"),
  ...timestamps,
});

/** A signed-in browser. better-auth calls this a session, but here that word means a logged agent run. */
export const signIns = pgTable(
  "sign_ins",
  {
    id: text("id").primaryKey(),
    userId: referenceOwner("user_id", users.id),
    token: text("token").notNull().unique(),
    expiresAt: timestamp("expires_at", { withTimezone: true }).notNull(),
    ipAddress: text("ip_address"),
    userAgent: text("user_agent"),
    ...timestamps,
  },
  (table) => [index("sign_ins_user").on(table.userId)],
);

/** One way for a user to sign in: a password, or an identity at the OIDC provider. */
export const accounts = pgTable(
  "accounts",
  {
    id: text("id").primaryKey(),
    userId: referenceOwner("user_id", users.id),
    providerId: text("provider_id").notNull(),
    accountId: text("account_id").notNull(),
    password: text("password"),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    idToken: text("id_token"),
    accessTokenExpiresAt: timestamp("access_token_expires_at", { withTimezone: true }),
    refreshTokenExpiresAt: timestamp("refresh_token_expires_at", { withTimezone: true }),
    scope: text("scope"),
    ...timestamps,
  },
  (table) => [index("accounts_user").on(table.userId), unique("accounts_identity").on(table.providerId, table.accountId)],
);

export const verifications = pgTable(
  "verifications",
  {
    id: text("id").primaryKey(),
    identifier: text("identifier").notNull(),
    value: text("value").notNull(),
    expiresAt: timestamp("expires_at", { withTimezone: true }).notNull(),
    ...timestamps,
  },
  (table) => [index("verifications_identifier").on(table.identifier)],
);

/** A one-time link for joining the team or resetting a password. Using it deletes the row. */
export const invitations = pgTable("invitations", {
  id: text("id").primaryKey(),
  tokenHash: text("token_hash").notNull().unique(),
  /** `first_admin` works only while there is no account; `reset` sets a new password for the account of `email`. */
  kind: text("kind", { enum: ["first_admin", "invite", "reset"] }).notNull(),
  /** The only e-mail address that can use the link. Null for the first admin, who chooses one. */
  email: text("email"),
  role: text("role", { enum: ["admin", "member"] }).notNull(),
  createdBy: text("created_by").references(() => users.id, { onDelete: "cascade" }),
  createdAt: timestamps.createdAt,
  expiresAt: timestamp("expires_at", { withTimezone: true }).notNull(),
});

export const apiTokens = pgTable("api_tokens", {
  id: text("id").primaryKey(),
  tokenHash: text("token_hash").notNull().unique(),
  userId: referenceOwner("user_id", users.id),
  name: text("name").notNull(),
  scope: text("scope", { enum: ["full", "upload"] }).notNull(),
  createdAt: timestamps.createdAt,
  lastUsedAt: timestamp("last_used_at", { withTimezone: true }),
});

/** Counts of recent password attempts, for rate limiting. They are in the database so that all servers share them. */
export const signInAttempts = pgTable("sign_in_attempts", {
  key: text("key").primaryKey(),
  count: integer("count").notNull(),
  resetsAt: timestamp("resets_at", { withTimezone: true }).notNull(),
});

/** Secrets that all servers must share, such as the key that signs cookies. The first server to need one generates it. */
export const serverSecrets = pgTable("server_secrets", {
  name: text("name").primaryKey(),
  value: text("value").notNull(),
});
