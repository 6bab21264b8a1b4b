import { expect, onTestFinished, test } from "vitest";
import { agentLog } from "@/test/support/agent-log";
import { createMigratedDatabase } from "@/test/support/database";
import { runCommand, startServer } from "@/test/support/server";
import { joinPath, PASSWORD, startTeam } from "@/test/support/team";

test("another host needs --team", async () => {
  expect(await runCommand(["serve", "--host", "0.0.0.0"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("add --team"),
  });
});

test("local sessions are there after the switch, a forgotten flag opens nothing, and the command line manages members", async () => {
  const database = await createMigratedDatabase();
  onTestFinished(() => database.remove());
  const local = await startServer({ database });
  const { id } = (await local.upload(agentLog({ name: "from before", turns: 2 }))).body.sessions[0];
  await local.stop();

  const team = await startTeam({ database });
  const member = await team.add("member@example.com", "admin");
  expect((await team.send("GET", `/api/sessions/${id}`, member)).body.title).toBe("from before");
  await team.server.stop();

  const admin = async (...args: string[]) => {
    const { code, stdout } = await runCommand(["admin", ...args], database.env);
    expect(code).toBe(0);
    return stdout;
  };
  expect(await admin("set-role", "member@example.com", "member")).toContain("API tokens keep working");
  expect(await admin("remove", "member@example.com")).toContain("API tokens and share links end");
  const reset = await admin("reset-password", "admin@example.com");
  expect(reset).toContain("Their password and sign-ins end");
  const [link] = /http\S+/.exec(reset);

  const forgetful = await startServer({ database });
  onTestFinished(() => forgetful.stop());
  for (const headers of [{}, member, team.admin])
    expect((await forgetful.request("/api/sessions", { headers })).status).toBe(401);
  expect(
    (
      await forgetful.request(joinPath(link), {
        method: "POST",
        json: { email: "admin@example.com", password: `new ${PASSWORD}` },
      })
    ).status,
  ).toBe(200);
});
