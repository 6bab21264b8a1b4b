import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cookiesOf, firstAdminLink, joinPath, PASSWORD, startTeam, type Team } from "@/test/support/team";

let team: Team;
beforeAll(async () => {
  team = await startTeam({ env: { PUBLIC_URL: "https://prefixscope.example.com" } });
});
afterAll(() => team.server.stop());

const newcomer = (email: string) => ({ email, name: "Newcomer", password: PASSWORD });
const from = (address: string) => ({ "x-forwarded-for": address });

describe("joining", () => {
  test("the first-admin link starts with PUBLIC_URL, makes an admin and works once", async () => {
    const link = firstAdminLink(team.server);
    expect(link).toMatch(/^https:\/\/prefixscope\.example\.com\/join\/[\w-]{32}$/);
    expect(await team.me(team.admin)).toMatchObject({ email: "admin@example.com", role: "admin" });
    expect((await team.send("POST", joinPath(link), {}, newcomer("second@example.com"))).status).toBe(404);
  });

  test("there is no open sign-up", async () => {
    expect((await team.send("POST", "/api/auth/sign-up/email", {}, newcomer("open@example.com"))).status).toBe(404);
    expect((await team.signIn("open@example.com")).status).toBe(401);
  });

  test("an invitation survives a look, a short password and another address, and gives its own role", async () => {
    const path = joinPath(await team.invite(" Invited@Example.com "));
    expect((await team.send("GET", path, {})).body).toEqual({ kind: "invite", email: "invited@example.com", role: "member" });
    expect((await team.send("POST", path, {}, { ...newcomer("invited@example.com"), password: "short" })).status).toBe(400);
    expect((await team.send("POST", path, {}, newcomer("other@example.com"))).body.error.code).toBe("wrong_email");
    const joined = await team.send("POST", path, {}, { ...newcomer("invited@example.com"), role: "admin" });
    expect(await team.me(cookiesOf(joined))).toMatchObject({ name: "Newcomer", role: "member" });
  });

  test("of several uses of one link at once, one succeeds", async () => {
    const path = joinPath(await team.invite("race@example.com"));
    const uses = await Promise.all([1, 2, 3, 4].map(() => team.send("POST", path, {}, newcomer("race@example.com"))));
    expect(uses.map(({ status }) => status).sort()).toEqual([200, 404, 404, 404]);
  });

  test("a withdrawn or replaced invitation no longer opens", async () => {
    const [replaced, latest] = [await team.invite("late@example.com"), await team.invite("late@example.com")];
    expect((await team.send("GET", joinPath(replaced), {})).status).toBe(404);
    const { invitations } = (await team.send("GET", "/api/team/invitations", team.admin)).body;
    expect(invitations).toMatchObject([{ email: "late@example.com" }]);
    await team.send("DELETE", `/api/team/invitations/${invitations[0].id}`, team.admin);
    expect((await team.send("GET", joinPath(latest), {})).status).toBe(404);
  });
});

describe("signing in", () => {
  test("the cookie is closed to scripts and to plain HTTP, and signing out ends it", async () => {
    const signedIn = await team.signIn("ADMIN@example.com");
    expect(signedIn.body).toEqual({});
    for (const attribute of ["HttpOnly", "Secure", "SameSite=Lax"])
      expect(signedIn.headers.get("set-cookie")).toContain(attribute);
    expect((await team.send("POST", "/api/auth/sign-out", cookiesOf(signedIn))).status).toBe(200);
    expect(await team.me(cookiesOf(signedIn))).toBeNull();
    expect(await team.me(team.admin)).not.toBeNull();
  });

  test("a wrong password and an unknown address get the same answer", async () => {
    const [wrong, unknown] = [await team.signIn("admin@example.com", "wrong"), await team.signIn("nobody@example.com", "wrong")];
    expect([wrong.status, wrong.text]).toEqual([401, unknown.text]);
  });

  test("after five wrong passwords an address is throttled, even with the right one, and others are not", async () => {
    await team.add("throttled@example.com");
    const guess = (index: number) => team.signIn("throttled@example.com", "wrong", from(`192.0.2.${index}, 192.0.2.200`));
    const guesses = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(guess));
    expect(guesses.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
    expect((await team.signIn("throttled@example.com", PASSWORD, from("192.0.2.200"))).status).toBe(429);
    expect((await team.signIn("throttled@example.com", PASSWORD, from("192.0.2.201"))).status).toBe(200);
  });

  test("right passwords are not counted", async () => {
    for (let time = 0; time < 7; time++) expect((await team.signIn("admin@example.com")).status).toBe(200);
  });

  test("changing a password needs the old one and signs other browsers out", async () => {
    const elsewhere = await team.add("changer@example.com");
    const here = cookiesOf(await team.signIn("changer@example.com"));
    const change = (currentPassword: string) =>
      team.send("POST", "/api/auth/password", here, { currentPassword, newPassword: "another long password" });
    expect((await change("wrong")).status).toBe(403);
    expect(await team.me(cookiesOf(await change(PASSWORD)))).not.toBeNull();
    expect(await team.me(elsewhere)).toBeNull();
    expect((await team.signIn("changer@example.com")).status).toBe(401);
    expect((await team.signIn("changer@example.com", "another long password")).status).toBe(200);
  });
});

describe("members", () => {
  test("the last admin can neither step down nor be removed", async () => {
    const path = `/api/team/members/${(await team.me(team.admin)).id}`;
    expect((await team.send("PATCH", path, team.admin, { role: "member" })).body.error.code).toBe("last_admin");
    expect((await team.send("DELETE", path, team.admin)).body.error.code).toBe("last_admin");
  });

  test("a demoted admin loses the role at once, and the invitations that they made", async () => {
    const second = await team.add("demoted@example.com", "admin");
    const { url } = (await team.send("POST", "/api/team/invitations", second, { email: "alias@example.com", role: "admin" }))
      .body;
    await team.send("PATCH", `/api/team/members/${(await team.me(second)).id}`, team.admin, { role: "member" });
    expect((await team.send("GET", "/api/team/invitations", second)).status).toBe(403);
    expect((await team.send("GET", joinPath(url), {})).status).toBe(404);
  });

  test("a removed member's cookie, token and password stop working", async () => {
    const member = await team.add("leaver@example.com");
    const token = await team.token(member, "full");
    expect((await team.send("GET", "/api/team/members", token)).status).toBe(200);
    await team.send("DELETE", `/api/team/members/${(await team.me(member)).id}`, team.admin);
    for (const credentials of [member, token])
      expect((await team.send("GET", "/api/team/members", credentials)).status).toBe(401);
    expect((await team.signIn("leaver@example.com")).status).toBe(401);
  });

  test("a reset ends the password and the sign-ins, and its link sets a new one", async () => {
    const member = await team.add("forgetful@example.com");
    const { id } = await team.me(member);
    const { url } = (await team.send("POST", `/api/team/members/${id}/reset`, team.admin)).body;
    expect(await team.me(member)).toBeNull();
    expect((await team.signIn("forgetful@example.com")).status).toBe(401);
    expect(await team.me(await team.join(url, "forgetful@example.com"))).toMatchObject({ id, role: "member" });
  });
});

test("a member sees and revokes only their own tokens, and an admin everyone's", async () => {
  const [owner, other] = [await team.add("owner@example.com"), await team.add("bystander@example.com")];
  const { id, token } = (await team.send("POST", "/api/tokens", owner, { name: "CI", scope: "full" })).body;
  const use = async () => (await team.send("GET", "/api/team/members", { authorization: `Bearer ${token}` })).status;
  expect((await team.send("GET", "/api/tokens", other)).body.tokens).toEqual([]);
  expect((await team.send("DELETE", `/api/tokens/${id}`, other)).status).toBe(404);
  expect(await use()).toBe(200);

  const listed = await team.send("GET", "/api/tokens", team.admin);
  expect(listed.body.tokens).toContainEqual(expect.objectContaining({ id, owner: "owner", lastUsedAt: expect.any(String) }));
  expect(listed.text).not.toContain(token);
  expect((await team.send("DELETE", `/api/tokens/${id}`, team.admin)).status).toBe(204);
  expect(await use()).toBe(401);
});
