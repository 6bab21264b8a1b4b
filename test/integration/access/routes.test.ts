import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { INTAKE_ROUTES } from "@/lib/server/intake-routes";
import { agentLog } from "@/test/support/agent-log";
import { startServer, type TestServer } from "@/test/support/server";
import { startTeam, type Team } from "@/test/support/team";

/** Who is turned away, and with which status. */
const UPLOADERS = { anonymous: 401 };
const MEMBERS = { ...UPLOADERS, uploadToken: 403 };
const PEOPLE = { ...MEMBERS, fullToken: 403 };
const ADMINS = { ...PEOPLE, member: 403 };
/** The token in the address is the right, and these tests have a wrong one. Being an admin does not help. */
const TOKEN_HOLDERS = { anonymous: 404, admin: 404 };
/** Open to anyone. A website is still turned away from those that write, as from every route. */
const ANYONE = {};

const DENIED = {
  "GET /api/health": ANYONE,
  "GET /api/me": ANYONE,
  "POST /api/auth/sign-in": { anonymous: 401 },
  "POST /api/auth/sign-out": ANYONE,
  "POST /api/auth/oidc": { anonymous: 404 },
  "GET /api/auth/callback/oidc": { anonymous: 404 },
  "GET /api/auth/join/[token]": TOKEN_HOLDERS,
  "POST /api/auth/join/[token]": TOKEN_HOLDERS,
  "POST /api/auth/password": PEOPLE,
  "GET /api/shared/[token]": TOKEN_HOLDERS,
  "GET /api/shared/[token]/query": TOKEN_HOLDERS,
  "POST /api/imports": UPLOADERS,
  "POST /v1/traces": UPLOADERS,
  "POST /v1/logs": UPLOADERS,
  "POST /v1/metrics": UPLOADERS,
  "GET /api/traces": MEMBERS,
  "POST /api/traces/dismiss": MEMBERS,
  "GET /api/imports/progress/[id]": UPLOADERS,
  "DELETE /api/imports/progress/[id]": UPLOADERS,
  "GET /api/imports/[id]": MEMBERS,
  "GET /api/imports/[id]/report": MEMBERS,
  "POST /api/samples": MEMBERS,
  "DELETE /api/samples": MEMBERS,
  "GET /api/sessions": MEMBERS,
  "GET /api/sessions/ids": MEMBERS,
  "POST /api/sessions/tag": MEMBERS,
  "POST /api/sessions/delete": MEMBERS,
  "GET /api/sessions/[id]": MEMBERS,
  "PATCH /api/sessions/[id]": MEMBERS,
  "DELETE /api/sessions/[id]": { ...MEMBERS, member: 403 },
  "GET /api/sessions/[id]/revision": MEMBERS,
  "GET /api/sessions/[id]/query": MEMBERS,
  "GET /api/sessions/[id]/export": MEMBERS,
  "GET /api/sessions/[id]/summary": MEMBERS,
  "GET /api/sessions/[id]/report": MEMBERS,
  "GET /api/sessions/[id]/preview": MEMBERS,
  "GET /api/sessions/[id]/shares": MEMBERS,
  "POST /api/sessions/[id]/shares": MEMBERS,
  "GET /api/shares": MEMBERS,
  "DELETE /api/shares/[id]": MEMBERS,
  "GET /api/overview": MEMBERS,
  "GET /api/overview/filters": MEMBERS,
  "GET /api/compare": MEMBERS,
  "GET /api/compare/imports": MEMBERS,
  "GET /api/metrics": { ...MEMBERS, admin: 401 },
  "GET /api/tokens": PEOPLE,
  "POST /api/tokens": PEOPLE,
  "DELETE /api/tokens/[id]": PEOPLE,
  "GET /api/team/members": MEMBERS,
  "PATCH /api/team/members/[id]": ADMINS,
  "DELETE /api/team/members/[id]": ADMINS,
  "POST /api/team/members/[id]/reset": ADMINS,
  "GET /api/team/invitations": ADMINS,
  "POST /api/team/invitations": ADMINS,
  "DELETE /api/team/invitations/[id]": ADMINS,
  "GET /api/alerts": ADMINS,
  "PUT /api/alerts": ADMINS,
  "DELETE /api/alerts": ADMINS,
  "POST /api/alerts/test": ADMINS,
};

const filesNamed = (name: string) =>
  readdirSync(resolvePackageFile("app"), { recursive: true, encoding: "utf8" })
    .map((file) => `/${file.replaceAll("\\", "/")}`)
    .filter((file) => file.endsWith(`/${name}`));
const pathOf = (file: string) => file.replace(/\/[^/]*$/, "") || "/";

test("every route has its denied callers listed", () => {
  const routes = filesNamed("route.ts").flatMap((file) =>
    (readFileSync(resolvePackageFile(`app${file}`), "utf8").match(/\b(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b/g) ?? []).map(
      (method) => `${method} ${pathOf(file)}`,
    ),
  );
  routes.push(...[...INTAKE_ROUTES.keys()].map((path) => `POST ${path}`));
  expect(routes.sort()).toEqual(Object.keys(DENIED).sort());
});

/** `fetch` sets Host itself. */
const statusForHost = (server: TestServer, path: string, host: string) =>
  new Promise((resolve) => get(server.url + path, { headers: { host } }, (response) => resolve(response.resume().statusCode)));

const BODY = { email: "nobody@example.com", password: "a wrong password", name: "Nobody" };

describe("team mode", () => {
  let team: Team;
  let callers: Record<string, Record<string, string>>;
  let id: string;
  beforeAll(async () => {
    team = await startTeam();
    const { admin } = team;
    id = (await team.server.upload(agentLog({ name: "private", turns: 2 }), "log", admin)).body.sessions[0].id;
    const [member, fullToken, uploadToken] = [
      await team.add("member@example.com"),
      await team.token(admin, "full"),
      await team.token(admin, "upload"),
    ];
    callers = { anonymous: {}, admin, member, fullToken, uploadToken };
  });
  afterAll(() => team.server.stop());

  test.each(Object.entries(DENIED))("%s", async (route, denied) => {
    const [method, pattern] = route.split(" ");
    const send = (headers) => team.send(method, pattern.replace(/\[\w+\]/, id), headers, method === "GET" ? undefined : BODY);
    for (const [caller, status] of Object.entries(denied)) {
      const reply = await send(callers[caller]);
      // OTLP has an error's fields at the top.
      const error = pattern.startsWith("/v1/") ? reply.body : reply.body.error;
      expect({ caller, status: reply.status, fields: Object.keys(error ?? {}) }).toEqual({
        caller,
        status,
        fields: ["code", "message"],
      });
    }
    if (method !== "GET") expect((await send({ ...callers.admin, origin: "https://example.com" })).status).toBe(403);
    else expect((await send({})).headers.get("cache-control")).toBe("no-store");
  });

  test("every page but those for guests goes to sign-in", async () => {
    const open = [];
    for (const page of filesNamed("page.tsx").map(pathOf)) {
      const { headers } = await team.server.request(page.replace(/\[\w+\]/, id));
      if (!headers.get("location")?.startsWith("/sign-in")) open.push(page);
    }
    expect(open.sort()).toEqual(["/join/[token]", "/s/[token]", "/sign-in"]);
  });

  test("nobody learns of another's upload by cancelling it", async () => {
    const body = agentLog({ name: "named", turns: 1 });
    await team.server.request("/api/imports?progress=named", { method: "POST", body, headers: callers.admin });
    const cancel = async (headers) => (await team.send("DELETE", "/api/imports/progress/named", headers)).body.stored;
    expect([await cancel(callers.member), await cancel(callers.admin)]).toMatchObject([null, { requests: 1 }]);
  });

  test("a member sees every session and deletes their own", async () => {
    expect((await team.send("GET", `/api/sessions/${id}`, callers.member)).body).toMatchObject({
      title: "private",
      canDelete: false,
    });
    const own = (await team.server.upload(agentLog({ name: "own", turns: 2 }), "log", callers.member)).body.sessions[0].id;
    expect((await team.send("DELETE", `/api/sessions/${own}`, callers.member)).status).toBe(204);
  });
});

describe("local mode", () => {
  let server: TestServer;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());

  test("a foreign Host is refused on every route and page", async () => {
    for (const path of [...filesNamed("route.ts"), ...filesNamed("page.tsx")].map(pathOf)) {
      expect([path, await statusForHost(server, path, "example.com")]).toEqual([path, 403]);
    }
    expect(await statusForHost(server, "/api/sessions", "localhost:1234")).toBe(200);
  });

  test("a write from another origin is refused, and one from a script or the page is not", async () => {
    const statusFrom = async (headers) => (await server.upload(agentLog({ name: "local", turns: 1 }), "log", headers)).status;
    for (const origin of ["https://example.com", "null", "http://127.0.0.1:1"]) expect(await statusFrom({ origin })).toBe(403);
    for (const headers of [{}, { origin: server.url }]) expect(await statusFrom(headers)).toBe(201);
  });

  test("pages carry a content security policy, no referrer and no-store", async () => {
    const { headers } = await server.request("/s/any");
    expect(headers.get("content-security-policy")).toMatch(/default-src 'self'; script-src 'self' 'nonce-/);
    expect(headers.get("referrer-policy")).toBe("no-referrer");
    expect(headers.get("cache-control")).toContain("no-store");
  });
});
