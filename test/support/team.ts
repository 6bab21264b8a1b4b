import { type ServerOptions, startServer, type TestServer } from "./server";

export const PASSWORD = "correct horse battery";

export type Credentials = Record<string, string>;

export function cookiesOf({ headers }: { headers: Headers }): Credentials {
  return {
    cookie: headers
      .getSetCookie()
      .map((cookie) => cookie.split(";")[0])
      .join("; "),
  };
}

export function firstAdminLink(server: TestServer): string {
  const link = /one-time link: (\S+)/.exec(server.output())?.[1];
  if (!link) throw new Error(`The server printed no first-admin link: ${server.output()}`);
  return link;
}

export const joinPath = (link: string) => `/api/auth${new URL(link).pathname}`;

/** Makes the first admin of a server that was started with `--team`. */
async function teamOn(server: TestServer) {
  const send = (method: string, path: string, headers: Credentials, json?: unknown) =>
    server.request(path, { method, headers, json });

  async function join(link: string, email: string): Promise<Credentials> {
    const joined = await send("POST", joinPath(link), {}, { email, name: email.split("@")[0], password: PASSWORD });
    if (joined.status !== 200) throw new Error(`${email} could not join: ${joined.text}`);
    return cookiesOf(joined);
  }

  const admin = await join(firstAdminLink(server), "admin@example.com");
  const invite = async (email: string, role = "member"): Promise<string> =>
    (await send("POST", "/api/team/invitations", admin, { email, role })).body.url;

  return {
    server,
    admin,
    send,
    join,
    invite,
    add: async (email: string, role = "member") => join(await invite(email, role), email),
    me: async (credentials: Credentials) => (await send("GET", "/api/me", credentials)).body.user,
    signIn: (email: string, password = PASSWORD, headers: Credentials = {}) =>
      send("POST", "/api/auth/sign-in", headers, { email, password }),
    async token(owner: Credentials, scope: "full" | "upload"): Promise<Credentials> {
      return { authorization: `Bearer ${(await send("POST", "/api/tokens", owner, { name: scope, scope })).body.token}` };
    },
  };
}

export type Team = Awaited<ReturnType<typeof teamOn>>;

export async function startTeam(options: ServerOptions = {}): Promise<Team> {
  return teamOn(await startServer({ ...options, args: ["--team", ...(options.args ?? [])] }));
}
