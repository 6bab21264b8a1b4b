import { describe, expect, test } from "vitest";
import { answerQuery, groupRequests } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { ADAPTIVE, Agent, bound, changeDate, dropped, Transcript, text } from "@/test/support/conversation";
import { API, bothSides, GATEWAY, issued, stamp } from "@/test/support/gateway";
import { judge } from "@/test/support/judge";
import { jsonLines, read } from "@/test/support/read";

const agent = () => new Agent({ thinking: ADAPTIVE });
const judgeBoth = ({ client, upstream }) => judge(jsonLines([...client, ...upstream]));
const LOCAL = ["http://127.0.0.1:4000/v1/messages", "http://127.0.0.1:5000/v1/messages"];

describe.each([
  ["the API's host", [GATEWAY, API]],
  ["two hosts of a team's own", LOCAL],
  ["no hosts", [undefined, undefined]],
])("with %s", (_, urls) => {
  const sides = bothSides(agent().turns(4), stamp, urls);

  test("each call counts once and is judged as the API got it, in either order and after an export", async () => {
    const alone = await read(jsonLines(sides.upstream));
    const [client, upstream] = [jsonLines(sides.client), jsonLines(sides.upstream)];
    const both = await read({ client, upstream });
    for (const log of [both, await read({ upstream, client }), await read(both.exported)]) {
      expect([log.verdicts, log.report.cost]).toEqual([alone.verdicts, alone.report.cost]);
      expect(log.report.findings.map(({ cause, madeBy }) => [cause, madeBy])).toEqual([
        ["system_changed", "gateway"],
        ["gateway_changed", undefined],
      ]);
    }
    expect(groupRequests(both, BUILT_IN_MODELS).groups.map((group) => group.length)).toEqual([8]);
  });
});

test("the gateway's edit has a fix for the gateway, and none for the client", async () => {
  const hoist = (body) => {
    body.system.push(...body.messages.filter(({ role }) => role === "system").map(({ content }) => text(content)));
    body.messages = body.messages.filter(({ role }) => role !== "system");
  };
  const reminded = Object.assign(agent(), { request: { headers: { "user-agent": "ai-sdk/anthropic/3" } } })
    .turns(2)
    .edit((body) => body.messages.push({ role: "system", content: "Keep the task list current." }))
    .turns(2);
  const { findings, examination, view } = await judgeBoth(bothSides(reminded, hoist));
  expect(findings).toMatchObject([{ cause: "system_changed", recipes: [], fix: { steps: [], snippet: null } }]);
  expect(findings[0].message).toContain("The edit is the gateway's");
  expect(findings[0].fix.advice).toMatch(/Change the gateway.*moves system-role messages/);
  expect(view.requests.map(({ marks }) => marks?.includes("gateway") ?? false)).toEqual([false, false, true, true]);
  expect(
    answerQuery(examination, { kind: "request", requestIndex: 2 }).gateway.changes.map(({ path, kind }) => `${path} ${kind}`),
  ).toEqual(["system.1 added", "messages.5 removed"]);
});

const fixed = (body) => body.system.push(text("Company policy applies."));
const clearFrom = (from: number) => (body, n: number) => {
  if (n >= from) body.messages[2].content[0].content = "[cleared]";
};

test.each([
  ["the client's", () => bothSides(agent().turns(2).edit(changeDate).turn(), fixed), { system_changed: "client" }],
  [
    "each side's own",
    () => bothSides(agent().turns(2).edit(changeDate).turn(), clearFrom(2)),
    { system_changed: "client", tool_result_changed: "gateway" },
  ],
  [
    "both sides', on different calls",
    () => bothSides(agent().turn().edit(changeDate).turns(3), (body, n) => n === 3 && changeDate(body)),
    { system_changed: "both" },
  ],
  [
    "the gateway's where it strips thinking",
    () => bothSides(agent().turns(3), (body) => body.messages[1]?.content.shift()),
    { thinking_stripped: "gateway" },
  ],
])("an edit is %s", async (_, play, authors) => {
  const { findings } = await judgeBoth(play());
  expect(Object.fromEntries(findings.map(({ cause, madeBy }) => [cause, madeBy]))).toEqual(authors);
});

test("a signature that the gateway loses from a reply is the gateway's fault, though the client replays it so", async () => {
  const { client, upstream } = bothSides(agent().turns(2));
  for (const block of [client[0].response.body, ...[client, upstream].map((side) => side[1].request.body.messages[1])])
    block.content[0].signature = "";
  expect((await judgeBoth({ client, upstream })).findings).toMatchObject([{ cause: "signature_damaged", madeBy: "gateway" }]);
});

test("what a gateway adds to every call is no edit, not even where the upstream's log lacks a call", async () => {
  const { client, upstream } = bothSides(agent().turns(4), fixed);
  const [whole, gappy] = [await judgeBoth({ client, upstream }), await judgeBoth({ client, upstream: upstream.slice(0, 3) })];
  expect([whole.report.status, whole.remarks]).toEqual(["healthy", ["gateway_changed"]]);
  expect([gappy.report.status, gappy.causes, gappy.report.requests.length]).toEqual(["unknown", [], 4]);
});

test("a beta header that the gateway drops shows, although the bodies are equal", async () => {
  const headers = { "anthropic-version": "2023-06-01", "anthropic-beta": "thinking-binding-controls-2026-08-01" };
  const sides = bothSides(Object.assign(new Agent(), { request: { headers } }).turns(2), (_, __, { request }) => {
    request.headers["anthropic-beta"] = "";
  });
  const { report } = await judgeBoth(sides);
  expect(report.findings.map(({ label, madeBy }) => [label, madeBy])).toEqual([
    [expect.stringContaining("without its beta header"), "gateway"],
    ["A gateway changed the beta headers in 2 calls", undefined],
  ]);
});

test("the upstream's log turns what the client's cannot explain into an answer", async () => {
  const answers = [
    agent()
      .turn()
      .turn({ input_transformations: [dropped("messages.1.content.0")] }),
    agent().turn().fail(bound("messages.1.content.0")),
  ];
  for (const sides of answers.map((own) => bothSides(own, stamp))) {
    const [{ findings: alone }, both] = [await judge(jsonLines(sides.client)), await judgeBoth(sides)];
    expect(alone).toMatchObject([
      { cause: "unexplained", fix: { advice: expect.stringContaining("import both logs together") } },
    ]);
    expect([both.report.requests.length, both.findings]).toMatchObject([2, [{ cause: "system_changed", madeBy: "gateway" }]]);
  }
});

describe("two calls stay two", () => {
  const asking = (question: string, url: string) =>
    Object.assign(new Agent({ messages: [{ role: "user", content: question }] }), { request: { url } });
  const count = async (...agents: Agent[]) => (await judge(issued(agents.map(({ log }) => log).join("")))).report.requests.length;

  test("where a mock gives each test the same reply", async () => {
    expect(await count(asking("One?", LOCAL[0]).turn(), asking("Two?", LOCAL[1]).turn())).toBe(2);
    expect(await count(asking("One?", API).turn(), asking("One?", API).edit(changeDate).turn())).toBe(2);
  });

  test("where two runs against a stub have the same ids and times, so that neither hides the other's edit", async () => {
    const at = (url: string, own: Agent) => Object.assign(own, { request: { url } });
    const broken = at(LOCAL[0], agent()).turns(2).edit(changeDate).turn();
    const sound = at(LOCAL[1], new Agent({ system: "Be brief." })).turns(3);
    const { report, causes } = await read({ broken: String(broken.log), sound: String(sound.log) });
    expect([report.requests.length, causes]).toEqual([6, ["system_changed"]]);
  });

  test.each([
    ["with", (own: Agent) => [own.thinking(), text("Done.")]],
    ["without", () => [text("Done.")]],
  ])("where two chats %s signatures have reached the same stock reply, and both get a 400", async (_, reply) => {
    const log = new Transcript();
    const chats = LOCAL.map((url) => {
      const own = Object.assign(new Agent({ messages: [{ role: "user", content: `Ask ${url}.` }] }, log), { request: { url } });
      return own.turn({ content: reply(own) });
    });
    for (const chat of chats) {
      log.clock -= 9000;
      chat.edit(changeDate).fail(bound("messages.1.content.0"));
    }
    const { report } = await judge(issued(String(log)));
    expect([report.requests.length, ...report.conversations.map(({ status }) => status)]).toEqual([4, "broken", "broken"]);
  });

  test("where two services open with the same words, and one of them logs no reply", async () => {
    const silent = asking("Hi", LOCAL[0]).edit((body) => body.system.push(text("You sell shoes.")));
    silent.send(undefined);
    expect(await count(silent, asking("Hi", LOCAL[1]).turn())).toBe(2);
  });

  test("where a record without a reply would fit either of two answered calls", async () => {
    const chat = asking("Hi", GATEWAY);
    chat.send(undefined);
    for (const url of LOCAL) {
      chat.request = { url };
      chat.log.clock -= 9000;
      chat.send({ status: 200, body: chat.reply() });
    }
    expect(await count(chat)).toBe(2);
  });

  test("where a client fails over to another provider", async () => {
    const bedrock = asking("One?", "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-fable-5-1/invoke");
    bedrock.log.clock += 300;
    expect(await count(asking("One?", API).fail("Overloaded", 529), bedrock.fail("Overloaded", 529))).toBe(2);
  });
});
