import { once } from "node:events";
import { createServer } from "node:http";
import { OAuth2Issuer, OAuth2Service } from "oauth2-mock-server";

/** An OIDC provider on loopback. It signs in whoever `signInAs` last named, without asking. */
export async function startIdentityProvider(wantedPort = 0) {
  const issuer = new OAuth2Issuer();
  await issuer.keys.generate("RS256");
  const service = new OAuth2Service(issuer);
  let claims = {};
  service.on("beforeTokenSigning", (token) => Object.assign(token.payload, claims));

  const hanging = new Set<string>();
  const server = createServer((request, response) => hanging.delete(request.url) || service.requestHandler(request, response));
  await once(server.listen(wantedPort, "127.0.0.1"), "listening");
  const { port } = server.address();
  issuer.url = `http://127.0.0.1:${port}`;
  return {
    env: { OIDC_ISSUER: issuer.url, OIDC_CLIENT_ID: "prefixscope", OIDC_CLIENT_SECRET: "test", OIDC_NAME: "Example ID" },
    port,
    signInAs(email: string, overrides: object = {}) {
      claims = { sub: `id-of-${email}`, email, email_verified: true, name: "From the provider", ...overrides };
    },
    /** The next request for this path gets no answer. */
    hangOnce: (path: string) => hanging.add(path),
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
