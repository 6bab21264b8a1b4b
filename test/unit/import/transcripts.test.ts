import { expect, test } from "vitest";
import { GrowingFile } from "@/lib/import/growing-file";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { buildBodyText } from "@/lib/log/request-body";
import { ADAPTIVE, Agent, bound, changeDate, text } from "@/test/support/conversation";
import { jsonLines, read } from "@/test/support/read";
import { callsOf } from "@/test/support/traces";
import { SESSION, transcriptRows } from "@/test/support/transcripts";

const agent = (body = {}) => new Agent({ thinking: ADAPTIVE, ...body });
const rowsOf = (own: Agent, agentId?: string) => transcriptRows(callsOf(own), agentId);

test("each request is rebuilt as it was sent, also one that keeps only a part of the one before", async () => {
  const own = agent({ betas: ["effort-2025-11-24"], messages: [{ role: "user", content: "Fix the refund bug." }] })
    .turns(3)
    .edit((body) => (body.messages[2].content[0].content = "[cleared]"))
    .turns(2);
  const log = await read(jsonLines(rowsOf(own)));
  const sent = structuredClone(own.log.records.at(-1).request.body);
  sent.messages.at(-1).content[0].cache_control = { type: "ephemeral" };
  expect(JSON.parse(buildBodyText(log.content, log.requests.at(-1)))).toEqual(sent);
  expect(log.requests.at(-1)).toMatchObject({ sessionHint: SESSION, betas: ["effort-2025-11-24"], unlogged: [] });
  expect([log.verdicts, log.causes]).toEqual([(await read(String(own.log))).verdicts, ["tool_result_changed"]]);
});

test("a project's folder gives its sessions and subagents, and nothing of the files beside them", async () => {
  const main = agent().turns(2);
  const helper = new Agent({ system: [text("You search.\nToday is 2026-10-05.")] }, main.log).turn().edit(changeDate).turn();
  const calls = callsOf(helper);
  const log = await read({
    [`project/${SESSION}.jsonl`]: jsonLines(transcriptRows(calls.slice(0, 2))),
    [`project/${SESSION}/subagents/agent-a1.jsonl`]: jsonLines(transcriptRows(calls.slice(2), "a1")),
    [`project/${SESSION}/subagents/agent-a1.meta.json`]: '{"agentType":"general-purpose"}',
    [`project/${SESSION}/tool-results/b1.txt`]: String(agent().turn().log),
    "project/memory/MEMORY.md": "# Notes",
    "project/unused.jsonl": jsonLines([{ type: "user", sessionId: "s", uuid: "u", message: { role: "user", content: "/exit" } }]),
  });
  expect([log.problems, log.requests.length]).toEqual([[], 4]);
  expect(log.report.conversations.map(({ status }) => status)).toEqual(["healthy", "broken"]);
});

test.each([
  ["the system prompt", "You are a coding agent", "You are a coding robot"],
  ["a message", "Fix the refund bug", "Fix the other bug"],
  ["a signature", "c2lnbmF0dXJl_0001", "c2lnbmF0dXJl"],
  ["a digest", /"requestDigest":"./g, '"requestDigest":"x'],
  ["the request that others build on", /^.*"id":"request-0".*\n/m, ""],
])("with %s changed in the file, its requests are unknown and no edit", async (_, old, current) => {
  const log = await read(jsonLines(rowsOf(agent().turns(4))).replace(old, current));
  expect([log.report.status, log.report.findings]).toEqual(["unknown", []]);
  expect(log.verdicts.join()).not.toContain("valid");
  expect(log.sources[0].cannotProve.join()).toContain("does not match its own checksum");
});

test("a 400 over thinking is known by the retry without it, whether or not an edit shows", async () => {
  const refused = (edit) => agent().turn().edit(edit).fail(bound("messages.1.content.0")).strip(1).turn();
  const [edited, unedited] = [await read(jsonLines(rowsOf(refused(changeDate)))), await read(jsonLines(rowsOf(refused(String))))];
  expect(edited.report.requests.map(({ kind }) => kind)).toEqual(["turn", "error", "turn"]);
  expect(edited.causes).toEqual(["system_changed", "thinking_stripped"]);
  expect([unedited.report.status, unedited.causes]).toEqual(["broken", ["request_refused", "thinking_stripped"]]);
});

test("no account is kept, not even where a request names it", async () => {
  const own = agent({ messages: [{ role: "user", content: [text("The user's address is dev@example.com.")] }] }).turns(2);
  const about = [
    { type: "session-owner", sessionId: SESSION, accountUuid: "ACCOUNT", organizationUuid: "ACCOUNT" },
    { type: "attachment", sessionId: SESSION, uuid: "a", attachment: { context: { userEmail: "It is dev@example.com." } } },
  ];
  const log = await read(jsonLines([...about, ...rowsOf(own).map((row) => ({ ...row, cwd: "/home/ACCOUNT" }))]));
  expect(log.report.status).toBe("healthy");
  expect(log.exported).not.toMatch(/ACCOUNT|dev@/);
});

test("a transcript from before requests were written is explained, beside a newer one too", async () => {
  const rows = rowsOf(agent().turns(2));
  const old = rows.filter(({ type }) => !type.startsWith("api-")).map(({ requestRef, ...row }) => row);
  const log = await read({ old: jsonLines(old), new: jsonLines(rows) });
  expect(log.problems).toEqual([{ file: "old", line: null, message: expect.stringContaining("2.1.302") }]);
});

test("while it grows, a reply is whole only once all its blocks are there", () => {
  const own = agent();
  own.turn({ content: [own.thinking(), own.call(), own.call()] });
  own.turn({ content: [own.thinking(), text("Done.")], stop_reason: "end_turn" });
  const growing = new GrowingFile("session", readLimitsFromEnv({}));
  const wholes = new Set<string>();
  for (const row of rowsOf(own)) {
    growing.write(Buffer.from(jsonLines([row])));
    for (const { requests, content } of growing.takePieces().map((piece) => piece.seal()))
      for (const { response } of requests) if (response && !response.partial) wholes.add(content.text(response.body));
  }
  expect([...wholes].map((reply) => JSON.parse(reply).content.length)).toEqual([3, 2]);
});
