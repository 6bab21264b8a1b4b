export interface OidcSettings {
  /** The provider's name on the sign-in button. */
  name: string;
  discoveryUrl: string;
  clientId: string;
  clientSecret: string | undefined;
}

/** Null if single sign-on is not configured. */
export function readOidcSettings(): OidcSettings | null {
  const { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: clientId, OIDC_CLIENT_SECRET: clientSecret, OIDC_NAME: name } = process.env;
  if (!issuer && !clientId) return null;
  if (!issuer || !clientId || !URL.canParse(issuer)) {
    throw new Error("Single sign-on needs both OIDC_ISSUER, which is the provider's URL, and OIDC_CLIENT_ID.");
  }
  return {
    name: name || "single sign-on",
    discoveryUrl: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
    clientId,
    clientSecret: clientSecret || undefined,
  };
}
