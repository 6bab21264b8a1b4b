import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startIdentityProvider } from "@/test/support/identity-provider";
import { cookiesOf, joinPath, startTeam, type Team } from "@/test/support/team";

const PUBLIC_URL = "https://prefixscope.example.com";

let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
let team: Team;
beforeAll(async () => {
  provider = await startIdentityProvider();
  team = await startTeam({ env: { ...provider.env, PUBLIC_URL } });
});
afterAll(async () => {
  await team.server.stop();
  await provider.stop();
});

/** Walks the redirects as a browser would, standing in for the proxy at PUBLIC_URL. */
async function signOn(email: string, { link = "", claims = {}, sameBrowser = true } = {}) {
  provider.signInAs(email, claims);
  const started = await team.send(
    "POST",
    "/api/auth/oidc",
    {},
    { next: "/overview?days=7", invitation: link.split("/join/")[1] },
  );
  const back = new URL((await fetch(started.body.url, { redirect: "manual" })).headers.get("location") ?? "");
  expect(back.origin).toBe(PUBLIC_URL);
  const finished = await team.send("GET", back.pathname + back.search, sameBrowser ? cookiesOf(started) : {});
  const to = new URL(finished.headers.get("location") ?? "", PUBLIC_URL);
  const { error = null, next } = Object.fromEntries(to.searchParams);
  return { to: to.pathname, error, next, user: await team.me(cookiesOf(finished)) };
}

test("an invited person joins through the provider with the invitation's role, and comes back without one", async () => {
  const link = await team.invite("joiner@example.com", "admin");
  const joined = await signOn("Joiner@example.com", { link });
  expect(joined).toMatchObject({ to: "/overview", user: { email: "joiner@example.com", role: "admin", hasPassword: false } });
  expect((await team.send("GET", joinPath(link), {})).status).toBe(404);
  expect((await signOn("Joiner@example.com")).user).toEqual(joined.user);
});

test("an account at the provider is not enough", async () => {
  expect(await signOn("stranger@example.com")).toEqual({
    to: "/sign-in",
    error: "not_invited",
    next: "/overview?days=7",
    user: null,
  });
});

test("an invitation works for its own address only, and a role claimed by the provider counts for nothing", async () => {
  const link = await team.invite("meant@example.com");
  expect(await signOn("other@example.com", { link })).toMatchObject({ error: "wrong_email", user: null });
  expect((await signOn("meant@example.com", { link, claims: { role: "admin" } })).user).toMatchObject({ role: "member" });
});

test.each([
  ["a stranger's", "elsewhere@example.com"],
  ["a member's", "admin@example.com"],
])("choosing %s account leads back to the invitation, which still works", async (_name, email) => {
  const invited = `after-${email}`;
  const link = await team.invite(invited);
  expect(await signOn(email, { link })).toEqual({ to: new URL(link).pathname, error: "wrong_email", user: null });
  expect((await signOn(invited, { link })).user).toMatchObject({ email: invited });
});

test("the provider is told to ask for the account again only after a wrong one", async () => {
  const promptFor = async (body: object) =>
    new URL((await team.send("POST", "/api/auth/oidc", {}, body)).body.url).searchParams.get("prompt");
  expect([await promptFor({}), await promptFor({ askAgain: true })]).toEqual([null, "login"]);
});

test.each([
  ["/token", {}, "invalid_code"],
  ["/userinfo", { email: undefined }, "unable_to_get_user_info"],
])("a provider that hangs at %s fails that one sign-on, and keeps the invitation", async (path, claims, error) => {
  const email = `${path.slice(1)}@example.com`;
  const link = await team.invite(email);
  provider.hangOnce(path);
  expect(await signOn(email, { link, claims })).toEqual({ to: new URL(link).pathname, error, user: null });
  expect((await signOn(email, { link })).user).toMatchObject({ email });
});

test("a member with a password gets in through the provider only where it has verified the address", async () => {
  const { id } = await team.me(await team.add("both@example.com"));
  const unverified = await signOn("both@example.com", { claims: { email_verified: false } });
  expect(unverified).toMatchObject({ error: "account_not_linked", user: null });
  expect((await signOn("both@example.com")).user).toMatchObject({ id });
});

test.each([
  ["another client", { aud: "another-client" }],
  ["another issuer", { iss: "https://other.example.com" }],
  ["another sign-in", { nonce: "stale" }],
  ["the past", { exp: 1 }],
])("an ID token from %s is refused", async (_name, claims) => {
  expect(await signOn("admin@example.com", { claims })).toMatchObject({ to: "/sign-in", user: null });
});

test("the way back works only in the browser that set out", async () => {
  expect(await signOn("admin@example.com", { sameBrowser: false })).toMatchObject({ to: "/sign-in", user: null });
});

test.each(["https://other.example.com/", "//other.example.com", "/\\other.example.com"])(
  "%s is no place to return to",
  async (next) => {
    expect((await team.send("POST", "/api/auth/oidc", {}, { next })).status).toBe(400);
  },
);

test("a provider that is down at first gives a clear error, holds up no password, and works once it is up", async () => {
  const late = await startIdentityProvider();
  await late.stop();
  const other = await startTeam({ env: { ...late.env, PUBLIC_URL } });
  try {
    expect((await other.send("POST", "/api/auth/oidc", {}, {})).body.error.code).toBe("oidc_unreachable");
    expect((await other.signIn("admin@example.com")).status).toBe(200);
    const restarted = await startIdentityProvider(late.port);
    expect((await other.send("POST", "/api/auth/oidc", {}, {}).finally(restarted.stop)).status).toBe(200);
  } finally {
    await other.server.stop();
  }
});

test("a provider that hangs at the first sign-on gives an error, and the next one works", async () => {
  const other = await startTeam({ env: { ...provider.env, PUBLIC_URL } });
  onTestFinished(() => other.server.stop("SIGKILL"));
  provider.hangOnce("/.well-known/openid-configuration");
  expect((await other.send("POST", "/api/auth/oidc", {}, {})).body.error.code).toBe("oidc_unreachable");
  expect((await other.send("POST", "/api/auth/oidc", {}, {})).status).toBe(200);
});
