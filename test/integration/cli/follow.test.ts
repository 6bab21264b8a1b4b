import {
  appendFileSync,
  closeSync,
  copyFileSync,
  openSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { agentLines } from "@/test/support/agent-log";
import { stubDashboard } from "@/test/support/early-server";
import { jsonLines } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { spawnCommand } from "@/test/support/server";

const SOON = { timeout: 20_000 };
/** Long enough for the command to poll its files. */
const POLL_WAIT_MS = 1500;
const LINES = [...agentLines({ name: "followed", turns: 12 })];
const turns = (from: number, to: number) => LINES.slice(from - 1, to).join("");
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);
const turnOf = ({ request }) => (request.body.messages.length + 1) / 2;

/** Follows a name in a new folder, or the folder itself, once the first upload has been tried. */
async function following(name = "a.jsonl", files = { "a.jsonl": turns(1, 3) }, prepare = (_path, _dashboard) => {}) {
  const dashboard = await stubDashboard();
  const path = scratch(files);
  prepare(path, dashboard);
  const { child, printed, ended } = spawnCommand(["upload", "--follow", "--url", dashboard.url, path(name)]);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => dashboard.attempts.length, SOON).toBeGreaterThan(0);
  const records = () => dashboard.bodies.flatMap((body) => body.split("\n").flatMap((line) => (line ? JSON.parse(line) : [])));
  return {
    dashboard,
    path,
    printed,
    ended,
    records,
    file: path("a.jsonl"),
    sent: () =>
      records()
        .filter(({ request }) => request)
        .map(turnOf)
        .sort((a, b) => a - b),
    gaps: () => records().flatMap(({ prefixscope }) => prefixscope?.gap?.reason ?? []),
    /** The command sees none of the steps, only their end. */
    async unseen(steps: () => void) {
      child.kill("SIGSTOP");
      await sleep(100);
      steps();
      child.kill("SIGCONT");
    },
    stop() {
      child.kill("SIGINT");
      return ended;
    },
  };
}

function copyTruncate(file: string, copy: string) {
  copyFileSync(file, copy);
  truncateSync(file);
}

const ROTATIONS = {
  "a rename": (file, n) => renameSync(file, `${file}.${n}`),
  "a rename that keeps the ending": (file, n) => renameSync(file, file.replace(/\.jsonl$/, `-2026-10-0${n}.jsonl`)),
  copytruncate: (file, n) => copyTruncate(file, `${file}.${n}`),
};
const EACH_ROTATION = Object.keys(ROTATIONS).flatMap((how) => [
  [how, "a.jsonl"],
  [how, ""],
]);

test.each(EACH_ROTATION)("each request is sent once after %s, twice between two polls (following %j)", async (how, name) => {
  const files = { "a.jsonl": turns(1, 3), "a.jsonl.9": turns(12, 12).replaceAll("Fix the bug", "An older log") };
  const { file, unseen, sent, stop } = await following(name, files);
  await unseen(() => {
    appendFileSync(file, turns(4, 6));
    ROTATIONS[how](file, 1);
    appendFileSync(file, turns(7, 9));
    ROTATIONS[how](file, 2);
    appendFileSync(file, turns(10, 12));
  });
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
  expect(sent()).toEqual(upTo(12));
});

test("another log that begins beside a named one is not sent", async () => {
  const { file, path, sent, stop } = await following();
  for (const name of ["a-2.jsonl", "ab.jsonl", "a.jsonl.private"]) writeFileSync(path(name), turns(9, 9));
  await sleep(POLL_WAIT_MS);
  renameSync(file, `${file}.1`);
  writeFileSync(file, turns(4, 4));
  await stop();
  expect(sent()).toEqual(upTo(4));
});

test.each([
  ["refuses", { retryAfter: "1" }],
  ["asks for a long wait", { retryAfter: "6" }],
])("files that come and are deleted while the server %s are sent", async (_, refusal) => {
  const { dashboard, file, printed, sent, stop } = await following();
  dashboard.refusal = () => refusal;
  appendFileSync(file, turns(4, 4));
  await expect.poll(() => printed.stderr, SOON).toContain("Trying again");
  for (const first of [5, 7, 9]) {
    appendFileSync(file, turns(first, first));
    rmSync(file);
    writeFileSync(file, turns(first + 1, first + 1));
    await sleep(POLL_WAIT_MS);
  }
  dashboard.refusal = () => false;
  await expect.poll(sent, SOON).toEqual(upTo(10));
  expect((await stop()).code).toBe(0);
});

test.each([
  ["moved away", (file) => renameSync(file, scratch()("elsewhere"))],
  ["deleted", rmSync],
])("a writer that goes on in a file that was %s is still followed", async (_, remove) => {
  const { file, sent, stop } = await following("");
  const writer = openSync(file, "a");
  writeSync(writer, turns(4, 4).slice(0, 50));
  remove(file);
  await sleep(POLL_WAIT_MS);
  writeSync(writer, turns(4, 5).slice(50));
  closeSync(writer);
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
  expect(sent()).toEqual(upTo(5));
});

test("a file that is emptied without a copy is reported, with its half line", async () => {
  const { file, printed, sent, stop } = await following("a.jsonl", { "a.jsonl": turns(1, 3) + turns(4, 4).slice(0, 50) });
  writeFileSync(file, turns(5, 5));
  await expect
    .poll(() => printed.stderr, SOON)
    .toMatch(/a.jsonl was emptied or overwritten.*a.jsonl:4: The file ends in the middle/s);
  await stop();
  expect(sent()).toEqual([1, 2, 3, 5]);
});

test("a half line is reported once its file is rotated, and at Ctrl-C", async () => {
  const { file, printed, sent, gaps, stop } = await following();
  appendFileSync(file, turns(4, 4).slice(0, 50));
  renameSync(file, `${file}.1`);
  writeFileSync(file, turns(5, 5) + turns(6, 6).slice(0, 50));
  await expect.poll(() => printed.stderr, SOON).toContain("a.jsonl.1:4: The file ends in the middle");
  expect(printed.stderr).not.toContain("a.jsonl:2");
  expect((await stop()).stderr).toContain("a.jsonl:2: The file ends in the middle");
  expect(sent()).toEqual([1, 2, 3, 5]);
  expect(gaps()).toEqual(["record_skipped", "record_skipped"]);
});

test("a reply that a rotation parts from its request is reported", async () => {
  const { response, ...request } = JSON.parse(LINES[0]);
  const { file, stop } = await following("a.jsonl", { "a.jsonl": jsonLines([request]) });
  renameSync(file, `${file}.1`);
  writeFileSync(file, jsonLines([response.body]));
  expect((await stop()).stderr).toContain("a.jsonl:1: 1 response here cannot be matched to a request");
});

test.each([
  ["fails", { status: 500 }],
  ["asks for an hour", { retryAfter: "3600" }],
  ["is silent", "silence"],
  ["refuses for good", { status: 401 }],
])("Ctrl-C while the server %s names what was not sent", async (_, refusal) => {
  const { dashboard, file, path, stop } = await following("");
  dashboard.refusal = () => refusal;
  appendFileSync(file, turns(4, 5));
  writeFileSync(path("b.jsonl"), turns(6, 6));
  const { code, stderr } = await stop();
  expect(stderr).toContain(`Not sent: 2 requests of ${file}.`);
  expect(stderr).toContain(`Not sent: 1 request of ${path("b.jsonl")}.`);
  expect(code).toBe(2);
});

test("a record past a limit ends it, after what came before is sent", async () => {
  const { file, unseen, ended, sent } = await following();
  await unseen(() => appendFileSync(file, `${turns(4, 4)}{"a":${"[".repeat(300)}\n`));
  const { code, stderr } = await ended;
  expect(stderr).toMatch(/Not sent: the unread part of .*a.jsonl.*PREFIXSCOPE_MAX_DEPTH/s);
  expect([code, sent()]).toEqual([2, upTo(4)]);
});

const OLD_FILES = Object.fromEntries(upTo(4).map((n) => [`${n}.jsonl`, turns(n, n)]));
function oldAndAway(path, dashboard) {
  for (const name of Object.keys(OLD_FILES)) utimesSync(path(name), 1, 1);
  dashboard.refusal = () => ({ status: 500 });
}

test("old files that wait their turn are sent even if they are deleted meanwhile", async () => {
  const { dashboard, path, sent } = await following("", OLD_FILES, oldAndAway);
  rmSync(path("4.jsonl"));
  await sleep(POLL_WAIT_MS);
  dashboard.refusal = () => false;
  await expect.poll(sent, SOON).toEqual(upTo(4));
});

test("old files that never got their turn are named at Ctrl-C", async () => {
  const { code, stderr } = await (await following("", OLD_FILES, oldAndAway)).stop();
  expect([code, stderr.match(/(?<=Not sent: .*)\d\.jsonl/g).sort()]).toEqual([2, Object.keys(OLD_FILES)]);
});

const CALLS = LINES.map((line) => JSON.parse(line));
const asked = (turn: number, id = "c") => jsonLines([{ custom_id: id, params: CALLS[turn - 1].request.body }]);
const result = (turn: number, id = "c") =>
  jsonLines([{ custom_id: id, result: { type: "succeeded", message: CALLS[turn - 1].response.body } }]);
const pairs = (records) =>
  records.flatMap((record) =>
    record.response
      ? [[turnOf(record), CALLS.findIndex(({ response }) => response.body.id === record.response.body.id) + 1]]
      : [],
  );

test("batches that use a custom_id one after the other each get their own result, over a rotation too", async () => {
  const { file, records, stop } = await following("a.jsonl", { "a.jsonl": asked(1) });
  appendFileSync(file, result(1));
  await expect.poll(() => pairs(records()), SOON).toEqual([[1, 1]]);
  appendFileSync(file, asked(2));
  copyTruncate(file, `${file}.1`);
  await expect.poll(() => records().map(turnOf), SOON).toContain(2);
  appendFileSync(file, result(2));
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
  expect(pairs(records())).toEqual([
    [1, 1],
    [2, 2],
  ]);
});

test("a batch result with no request, or with two, is reported and not guessed", async () => {
  const { path, records, stop } = await following("", {
    "a.jsonl": asked(1),
    "b.jsonl": asked(1).replace("Fix the", "Find the"),
  });
  writeFileSync(path("results.jsonl"), result(1) + result(3, "other"));
  const { stderr } = await stop();
  expect(stderr).toMatch(/results.jsonl:1: Several batches use.*results.jsonl:2: No request has/s);
  expect(pairs(records())).toEqual([]);
});
