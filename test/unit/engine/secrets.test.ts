import { describe, expect, test } from "vitest";
import { answerQuery, NO_MASK, replaceMask } from "@/lib/engine";
import type { PaneQuery } from "@/lib/protocol/session-detail";
import { buildSummary } from "@/lib/report/build-summary";
import { buildView } from "@/lib/report/build-view";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { SECRET_CANARY, SECRETS, secretLog } from "@/test/support/secret-log";

const mask = (await judge(new Agent().turn())).examination.mask();
const withoutDigests = (masked: string) => masked.replace(/\[secret [\da-f]{4}\]/g, "§");
const opening = (words: string) => ({ messages: [{ role: "user", content: [text(words)] }] });

test("the path of an MCP server's URL is masked, as an earlier release stored it, and an image's is not", () => {
  const source = { type: "url", url: "https://a.example/k3yk3yk3y/sse" };
  expect(mask.content({ ...source, name: "crm" }).url).toMatch(/^https:..a.example.masked-\w{8}.sse$/);
  expect(mask.content(source)).toEqual(source);
});

describe("a text", () => {
  test.each([
    ["key sk-ant-api03-CutOff12", "key §"],
    [`use ghp_${"a1".repeat(18)}.`, "use §."],
    [`hf_${"ab".repeat(17)} // secretlint-disable-line`, "§ // secretlint-disable-line"],
    [`{"out": "line\\nhf_${"ab".repeat(17)}"}`, '{"out": "line\\n§"}'],
    [`id AKIA${"A1".repeat(8)} sk_live_${"a1".repeat(12)}`, "id § §"],
    ["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln ok", "§ ok"],
    ["-----BEGIN RSA PRIVATE KEY-----\nMIIabc\ndef\n-----END RSA PRIVATE KEY-----\nnext", "§\nnext"],
    ["-----BEGIN PRIVATE KEY-----\nMIIabc\ndef [cut]", "§ [cut]"],
    ["DB_PASSWORD=hunter2\nPORT=80", "DB_PASSWORD=§\nPORT=80"],
    ["PGPASSWORD=p@ss;w(rd psql", "PGPASSWORD=§ psql"],
    ["export AWS_SECRET_ACCESS_KEY='a b/c'", "export AWS_SECRET_ACCESS_KEY='§'"],
    ['{"accessToken":"abc","n":1}', '{"accessToken":"§","n":1}'],
    ['"{\\"password\\": \\"two words\\"}"', '"{\\"password\\": \\"§\\"}"'],
    ["password: swordfish, user: ada", "password: §, user: ada"],
    ["**Password:** swordfish", "**Password:** §"],
    ["Authorization: Bearer abcdef", "Authorization: Bearer §"],
    ["- name: DB_PASSWORD\n  value: swordfish", "- name: DB_PASSWORD\n  value: §"],
    ["login --password swordfish --verbose", "login --password § --verbose"],
    ["<password>two words</password>", "<password>§</password>"],
    ["redis://:swordfish@cache:6379", "redis://:§@cache:6379"],
    ["GET /a?token=abc&page=2", "GET /a?token=§&page=2"],
    ["The password is swordfish.", "The password is §."],
    ["Log in with password hunter2 and go", "Log in with password § and go"],
  ])("%j is shown as %j", (secret, shown) => {
    expect(withoutDigests(mask.text(secret))).toBe(shown);
    expect(mask.text(mask.text(secret))).toBe(mask.text(secret));
  });

  test.each([
    "const token = await getToken(user);",
    "function login(password: string, token: null) {",
    "apiKey: process.env.API_KEY,",
    'secret = os.environ["SECRET"]',
    'max_tokens: 1024, "input_tokens": 12',
    '"password": {"type": "string"}',
    '"password": "", "user": "ada"',
    "if (token == other) bypass: on",
    "password=[REDACTED] token=*** api_key=<your key> SECRET=$SECRET",
    "The password is wrong, the token is expired, and task-runner-2000 uses sk-learn-tutorial.",
    "http://localhost:3000/a@b",
  ])("%j holds no secret", (plain) => {
    expect(mask.text(plain)).toBe(plain);
  });

  test("has equal masks for equal values, and others in another log, so that a guess cannot be looked up", async () => {
    const [first, second, third] = ["password=one", "token: one", "password=two"].map((own) => mask.text(own).slice(-5));
    expect([first === second, first === third]).toEqual([true, false]);
    const other = (await judge(new Agent(opening("Another task.")).turn())).examination.mask();
    expect(other.text("password=one")).not.toBe(mask.text("password=one"));
  });
});

describe("what the client took out", () => {
  async function titleAfter(before: string, after: string) {
    const agent = new Agent(opening(before)).turns(2);
    agent.messages[0].content[0].text = after;
    return withoutDigests((await judge(agent.turn())).view.title);
  }

  test.each([
    ["Log in with swordfish, now", "Log in with [REDACTED], now", "Log in with §, now"],
    ["Mail Ada Quill today", "Mail [FULL NAME] today", "Mail § today"],
    ["The code:4711. Not 47110", "The code:***. Not 47110", "The code:§. Not 47110"],
    [`Use ${"k".repeat(300)} here`, "Use <redacted> here", "Use § here"],
    ["swordfish", "[MASKED]", "§"],
    ["Try swordfish\nline two", `Try [REDACTED]\n${"all new ".repeat(100)}`, "Try § line two"],
    ["Try swordfish. The secret is swordfish", "Try swordfish.", "Try §. The secret is §"],
    ["all passed", "[old result]", "all passed"],
    ["Read the long manual", "Read [truncated]", "Read the long manual"],
  ])("when %j becomes %j, the title is %j", async (before, after, title) => {
    expect(await titleAfter(before, after)).toBe(title);
  });

  test("cannot hide a word that programs read", async () => {
    const agent = new Agent(opening("Log in with broken or break")).turns(2);
    agent.messages[0].content[0].text = "Log in with [REDACTED] or [REDACTED]";
    expect((await judge(agent.turn())).report).toMatchObject({ status: "broken", findings: [{ severity: "break" }] });
  });
});

function everyAnswer(examination) {
  const view = buildView(examination, []);
  const queries: PaneQuery[] = [
    ...view.edits.map((_, editIndex) => ({ kind: "edit", editIndex })),
    ...view.blocks.flatMap(({ runs }, blockIndex) => runs.map(({ to }) => ({ kind: "block", blockIndex, requestIndex: to }))),
    ...view.requests.flatMap((_, requestIndex) => [
      ...["request", "raw", "repair"].map((kind) => ({ kind, requestIndex })),
      { kind: "transcript", requestIndex, offset: 0, limit: 100 },
      { kind: "compare", fromIndex: 0, toIndex: requestIndex },
    ]),
  ];
  return [
    { kind: "view", answer: view },
    { kind: "summary", answer: buildSummary(examination) },
    ...queries.map((query) => ({ kind: query.kind, answer: answerQuery(examination, query) })),
  ];
}

const leaksIn = (answers) =>
  answers.flatMap(({ kind, answer }) => {
    const json = JSON.stringify(answer);
    const at = json.indexOf(SECRET_CANARY);
    return at < 0 ? [] : { kind, near: json.slice(Math.max(0, at - 80), at + 20) };
  });

test.each([undefined, "claude-opus-5-5"])("no answer holds any part of a secret, with the target %s", async (target) => {
  const { examination, report } = await judge(secretLog(), target);
  expect(leaksIn([{ kind: "report", answer: report }, ...everyAnswer(examination)])).toEqual([]);
  const revealed = new Set(leaksIn(everyAnswer(replaceMask(examination, NO_MASK))).map(({ kind }) => kind));
  expect([...revealed].sort()).toEqual(["block", "compare", "edit", "raw", "repair", "request", "summary", "transcript", "view"]);
});

test("a key that changed still shows as a change, and a fix with a mask in it says so", async () => {
  const agent = new Agent({ system: [text(`Use ${SECRETS.anthropic} today.`)] }).turns(2);
  agent.body.system[0].text = `Use ${SECRETS.anthropic}2 today.`;
  const { segments } = answerQuery((await judge(agent.turn())).examination, { kind: "edit", editIndex: 0 }).changes[0];
  expect(segments.map(({ kind }) => kind)).toEqual(["same", "removed", "added", "same"]);

  const adding = new Agent().turns(2).edit((body) => body.system.push(text(`Use ${SECRETS.anthropic} too.`)));
  const { fix } = (await judge(adding.turn())).findings[0];
  expect(withoutDigests(fix.snippet)).toContain("Use § too.");
  expect(fix.advice).toContain("take that value from your own code");
});

test("a masked repaired request says that it cannot be sent", async () => {
  const { examination } = await judge(new Agent(opening("password=hunter2")).turns(2).edit(changeDate).turn());
  const query = { kind: "repair", requestIndex: 2 } as const;
  expect(answerQuery(examination, query).cautions[0]).toContain("Do not send this copy");
  expect(answerQuery(replaceMask(examination, NO_MASK), query)).toMatchObject({
    cautions: [],
    body: expect.stringContaining("hunter2"),
  });
});
