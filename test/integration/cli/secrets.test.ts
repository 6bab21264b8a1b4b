import { chmodSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { check } from "@/lib/library";
import { bound } from "@/test/support/conversation";
import { scratch } from "@/test/support/scratch";
import { SECRET_CANARY, SECRETS, secretLog } from "@/test/support/secret-log";
import { runCommand } from "@/test/support/server";

const LOG = secretLog();
const around = (text: string) => [...new Set(text.match(new RegExp(`.{0,60}${SECRET_CANARY}.{0,20}`, "g")))];

test.each([["check"], ["check --json --blocks"], ["check --target opus-5-5"]])("%s prints no secret", async (command) => {
  const { code, stdout, stderr } = await runCommand([...command.split(" "), "-"], {}, LOG);
  expect([code, around(stdout + stderr)]).toEqual([1, []]);
  expect(stdout).toContain("[secret ");
});

test("compare, the library and an explained error text give no secret", async () => {
  const path = scratch({ "log.jsonl": LOG })("log.jsonl");
  const compared = await runCommand(["compare", path, path]);
  expect([compared.code, around(compared.stdout)]).toEqual([1, []]);
  expect(around(JSON.stringify(await check(path)))).toEqual([]);
  const explained = await runCommand(["check", "--json", "-"], {}, `Error: 400 ${bound("messages.1.content.0")} ${SECRETS.npm}`);
  expect([JSON.parse(explained.stdout).error.path, around(explained.stdout)]).toEqual(["messages.1.content.0", []]);
});

test("--show-secrets unmasks what is printed, and never the report file, which only its owner can read", async () => {
  const report = scratch({ "report.html": "An older report." })("report.html");
  chmodSync(report, 0o644);
  // Without the session id each conversation is a session of its own, and only one of them redacts the secret.
  const sessions = LOG.replaceAll('"session":"secrets",', "");
  const { stdout } = await runCommand(["check", "--show-secrets", "--html", report, "--level", "full", "-"], {}, sessions);
  expect(stdout).toContain(SECRETS.redacted);
  const html = readFileSync(report, "utf8");
  expect(JSON.parse(/id="report-data">(.*?)<\/script>/s.exec(html)[1]).sessions.length).toBeGreaterThan(10);
  expect(around(html)).toEqual([]);
  expect(statSync(report).mode & 0o777).toBe(0o600);
});
