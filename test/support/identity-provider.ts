import { OAuth2Server } from "oauth2-mock-server";

/** An OIDC provider on loopback. It signs in whoever `signInAs` last named, without asking. */
export async function startIdentityProvider(port = 0) {
  const provider = new OAuth2Server();
  await provider.issuer.keys.generate("RS256");
  await provider.start(port, "127.0.0.1");
  provider.issuer.url = `http://127.0.0.1:${provider.address().port}`;
  let claims = {};
  provider.service.on("beforeTokenSigning", (token) => Object.assign(token.payload, claims));
  return {
    env: { OIDC_ISSUER: provider.issuer.url, OIDC_CLIENT_ID: "prefixscope", OIDC_CLIENT_SECRET: "test", OIDC_NAME: "Example ID" },
    port: provider.address().port,
    signInAs(email: string, overrides: object = {}) {
      claims = { sub: `id-of-${email}`, email, email_verified: true, name: "From the provider", ...overrides };
    },
    stop: () => provider.stop(),
  };
}
