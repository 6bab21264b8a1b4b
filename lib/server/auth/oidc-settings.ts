export interface OidcSettings {
  /** For the sign-in button. */
  name: string;
  discoveryUrl: string;
  clientId: string;
  clientSecret: string | undefined;
}

export function oidcSettings(): OidcSettings | null {
  const { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: clientId, OIDC_CLIENT_SECRET: clientSecret, OIDC_NAME: name } = process.env;
  if (!issuer && !clientId) return null;
  if (!issuer || !clientId || !URL.canParse(issuer)) {
    throw new Error("OIDC needs both OIDC_ISSUER, the provider's address, and OIDC_CLIENT_ID.");
  }
  return {
    name: name || "single sign-on",
    discoveryUrl: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
    clientId,
    clientSecret: clientSecret || undefined,
  };
}
