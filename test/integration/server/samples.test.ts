import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { type Credentials, startTeam, type Team } from "@/test/support/team";

let team: Team;
let loader: Credentials;
let samples: Record<string, string>;
const get = async (path: string, as = team.admin) => (await team.send("GET", path, as)).body;

beforeAll(async () => {
  team = await startTeam();
  loader = await team.add("loader@example.com");
  const { sessions } = (await team.send("POST", "/api/samples", loader)).body;
  samples = Object.fromEntries(sessions.map(({ sample, id }) => [sample, id]));
});
afterAll(() => team.server.stop());

test("while there is nothing else, the overview is of the samples and says so", async () => {
  expect(await get("/api/overview")).toMatchObject({ totals: { sessions: 10 }, samples: { stored: 10, shown: true } });
});

describe("beside a real session that is tagged and named like one", () => {
  let real: string;
  beforeAll(async () => {
    const body = agentLog({ name: "real", turns: 3, body: datedPrompt([2]) });
    const path = "/api/imports?name=synthetic-clock.jsonl&tag=synthetic";
    real = (await team.server.request(path, { method: "POST", body, headers: loader })).body.sessions[0].id;
  });

  test("they count in no figure, and are still there for the asking", async () => {
    for (const filter of ["", "?tag=synthetic"]) {
      expect(await get(`/api/overview${filter}`)).toMatchObject({
        totals: { sessions: 1, blocksLost: 1 },
        causes: [{ fingerprint: "system_changed:date" }],
        samples: { stored: 10, shown: false },
      });
    }
    expect((await get("/api/overview?samples=only")).totals.sessions).toBe(10);
    expect((await get("/api/overview/filters?samples=hide")).models).toEqual(["claude-fable-5-1"]);
    expect((await get("/api/sessions?samples=hide")).sessions).toMatchObject([{ id: real, sample: false }]);
    expect((await get("/api/sessions")).total).toBe(11);
  });

  test("they count in no metric", async () => {
    const metrics = await get("/api/metrics", await team.token(team.admin, "full"));
    for (const line of ['sessions{status="broken"} 1', 'sessions{status="healthy"} 0', "recent_broken_sessions 1"]) {
      expect(metrics).toContain(`prefixscope_${line}\n`);
    }
    expect(metrics).not.toContain("tools_changed");
  });

  test("a comparison with one says that it proves nothing", async () => {
    const cautions = async (before: string) =>
      (await get(`/api/compare?before=${before}&after=${samples["after-fix"]}`)).cautions.join();
    expect(await cautions(real)).toContain("The later run is synthetic");
    expect(await cautions(samples["before-fix"])).toContain("Both runs are synthetic");
  });

  test("whoever may delete them removes them, renamed or not, but not one that has gained a real request", async () => {
    await team.send("PATCH", `/api/sessions/${samples.clock}`, loader, { title: "Renamed", tags: [] });
    await team.server.upload(agentLog({ name: "joined", turns: 2, session: "synthetic-healthy" }), "log", loader);
    const other = await team.add("other@example.com");
    expect((await get("/api/sessions", other)).samples).toEqual({ stored: 9, removable: 0 });
    expect((await team.send("DELETE", "/api/samples", other)).body).toMatchObject({ deleted: [], forbidden: { length: 9 } });
    expect((await team.send("DELETE", "/api/samples", loader)).body).toMatchObject({ deleted: { length: 9 }, forbidden: [] });
    expect((await get("/api/sessions")).sessions.map(({ id }) => id).sort()).toEqual([real, samples.healthy].sort());
    expect((await get("/api/overview?samples=only")).totals.sessions).toBe(0);
  });
});
