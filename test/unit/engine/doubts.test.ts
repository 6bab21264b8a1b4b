import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { formatGapLine } from "@/lib/log/gaps";
import { ADAPTIVE, Agent, bound, changeDate, dropped, Transcript, text } from "@/test/support/conversation";
import { issued } from "@/test/support/gateway";
import { judge } from "@/test/support/judge";
import { jsonLines, read, zipOf } from "@/test/support/read";
import { SimulatedClient } from "@/test/support/simulated-client";
import { aiSdk, callsOf, genAi, openinference, otlp, otlpLines, withAttribute } from "@/test/support/traces";

const GOOD = String(new Agent().turns(3).log);
const BROKEN = String(new Agent().turns(3).edit(changeDate).turn().log);
const LAST_LINE = BROKEN.trimEnd().split("\n").at(-1);
const TARGET = "claude-opus-5-5";

const healthOf = ({ report }) => [report.status, ...report.doubts.map(({ reason }) => reason)].join(" ");
const flipped = (bytes: Buffer, at: number) => Buffer.from(bytes).fill(bytes[at] ^ 0x10, at, at + 1);

describe("what an import could not read", () => {
  test.each<[string, () => object, string]>([
    ["a last line that is cut off", () => ({ log: BROKEN.slice(0, -200) }), "record_skipped"],
    ["a line of which only the time is left", () => ({ log: `${GOOD}{"timestamp":"2026-10` }), "record_skipped"],
    ["a line of which only the end is left", () => ({ log: `${GOOD}${LAST_LINE.slice(-20)}\n` }), "record_skipped"],
    ["a line that a crash filled with NUL", () => ({ log: `${GOOD}${"\0".repeat(400)}\n` }), "record_skipped"],
    [
      "a line whose key is garbled",
      () => ({ log: `${GOOD}${LAST_LINE.replace('"messages"', '"mesXages"')}\n` }),
      "record_skipped",
    ],
    [
      "a record behind a logger's prefix, cut before its messages",
      () => ({ log: `${GOOD}${LAST_LINE.slice(0, 25)}`.replace(/^/gm, "09:00:01 stdout F ") }),
      "record_skipped",
    ],
    ["a file of such records alone", () => ({ a: GOOD, "b.log": `INFO ${LAST_LINE.slice(0, 120)}\n` }), "record_skipped"],
    [
      "calls in a CSV file",
      () => ({ a: GOOD, "b.csv": `time,call\n1,"${LAST_LINE.replaceAll('"', '""')}"\n` }),
      "record_skipped",
    ],
    [
      "a response that its logger cut short",
      () => {
        const agent = new Agent().turns(3);
        agent.send({ status: 200, body: JSON.stringify(agent.reply()).slice(0, -20) });
        return { log: String(agent.log) };
      },
      "record_skipped",
    ],
    [
      "a request with placeholders for its messages",
      () => ({ log: GOOD + jsonLines([{ request: { body: { model: TARGET, messages: ["[Object]"] } } }]) }),
      "record_skipped",
    ],
    ["a list that ends between two records", () => ({ log: `[${GOOD.replaceAll("\n", ",")}` }), "record_skipped"],
    [
      "a response without its request",
      () => ({ log: GOOD + jsonLines([{ type: "error", error: { message: bound("messages.1.content.0") } }]) }),
      "record_skipped",
    ],
    [
      "a call to Claude through OpenAI's Responses API",
      () => ({
        log:
          GOOD +
          jsonLines([
            {
              request: {
                url: "/v1/responses",
                body: { model: "claude-opus-5-5", input: "Hi" },
              },
            },
          ]),
      }),
      "record_skipped",
    ],
    ["a gzip file that is cut in its checksum", () => ({ log: gzipSync(GOOD).subarray(0, -3) }), "file_unreadable"],
    ["a damaged gzip file", () => ({ a: GOOD, b: flipped(gzipSync(BROKEN), 300) }), "file_unreadable"],
    ["a damaged zip file", async () => ({ a: GOOD, b: (await zipOf({ log: BROKEN })).subarray(0, 200) }), "file_unreadable"],
    ["a file in UTF-16", () => ({ a: GOOD, b: Buffer.from(BROKEN, "utf16le") }), "file_unreadable"],
    ["a log that holds only text", () => ({ a: GOOD, "b.jsonl": "Access denied\n" }), "file_unreadable"],
    ["a writer's mark", () => ({ log: GOOD + formatGapLine({ reason: "calls_dropped", count: 2, clues: [] }) }), "calls_dropped"],
    ["a mark of a later version", () => ({ log: `${GOOD}{"prefixscope":{"gap":{"reason":"new"}}}\n` }), "calls_dropped"],
  ])("%s is a doubt, also after an export", async (_, files, reason) => {
    const log = await read(await files());
    expect(healthOf(log)).toBe(`unknown ${reason}`);
    expect((await read(log.exported)).report.doubts).toMatchObject(log.report.doubts.map(({ place, ...doubt }) => doubt));
  });

  test.each<[string, object]>([
    [
      "log lines",
      {
        log: `Starting up\n${GOOD}{'level': 'info', 'msg': 'done'}\n\u001b[32m[info]\u001b[0m took 3 s {cached}\n{"model":"claude-opus-5-5","tokens":5}\n`,
      },
    ],
    [
      "a README that quotes a request",
      { log: GOOD, "README.md": '# Logs\n\n    {"model": "claude-opus-5-5", "messages": [...]}\n' },
    ],
    ["a log line that opens with braces", { log: `${GOOD}{worker 3} ready\n` }],
    ["a log line with a preview of some JSON", { log: `${GOOD}INFO tool gave {"rows": [1, 2, …\n` }],
    ["a log line that quotes a 429", { log: `${GOOD}WARN retrying {"type":"error","error":{"type":"rate_limit_error"}}\n` }],
    ["a screenshot", { log: GOOD, "error.png": Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1") }],
    ["a manifest and an empty file", { log: GOOD, "package.json": '{"name":"agent"}', "next.jsonl": "" }],
    [
      "another vendor's call",
      {
        log:
          GOOD +
          jsonLines([
            { request: { url: "/v1/chat/completions", body: { model: "gpt-5", messages: [{ role: "user", content: "Hi" }] } } },
          ]),
      },
    ],
  ])("%s is none", async (_, files) => expect(healthOf(await read(files))).toBe("healthy"));

  test("a call's span that hides its input falls on its session alone", async () => {
    const log = new Transcript();
    const [one, other] = [new Agent({}, log).turns(3), new Agent({ system: "Another agent." }, log).turns(3)];
    const spans = callsOf(one).map((call, index) =>
      withAttribute(openinference(call), "session.id", index < 3 ? "one" : "other"),
    );
    spans[2] = {
      ...spans[2],
      attributes: {
        "openinference.span.kind": "LLM",
        "llm.model_name": "claude-fable-5-1",
        "input.value": "__REDACTED__",
        "session.id": "one",
      },
    };
    const { report } = await read(JSON.stringify(otlp(spans)));
    expect([other.log === log, report.conversations.map(({ status }) => status), report.doubts[0].reason]).toEqual([
      true,
      ["unknown", "healthy"],
      "span_rejected",
    ]);
  });
});

describe("a lost record falls on", () => {
  const transcript = new Transcript();
  new Agent({}, transcript).turns(3);
  new Agent({ system: "Another agent." }, transcript).turns(3);
  const lines = issued(String(transcript)).trimEnd().split("\n");
  const [first, second] = [lines.slice(0, 3).join("\n"), lines.slice(3, 5).join("\n")];
  const statuses = async (files) => (await read(files)).report.conversations.map(({ status }) => status);

  test("the conversation whose signatures it still shows", async () => {
    expect(await statuses(`${first}\n${second}\n${lines[5].slice(0, -300)}`)).toEqual(["healthy", "unknown"]);
  });

  test("all of its file, and no other file, where it shows nothing", async () => {
    expect(await statuses(`${first}\n${second}\n{"times`)).toEqual(["unknown", "unknown"]);
    expect(await statuses({ a: first, b: `${second}\n{"times` })).toEqual(["healthy", "unknown"]);
  });

  test("everything, where its file gave nothing", async () => {
    expect(await statuses({ a: first, b: second, c: '{"times' })).toEqual(["unknown", "unknown"]);
  });
});

describe("an error that no finding explains", () => {
  test.each([
    ["messages.3.content.1.foo: Extra things are not permitted", 400, "unknown unexplained_400"],
    ["tools.0.name: String should match pattern", 400, "unknown unexplained_400"],
    ["Provider returned error", 400, "unknown unexplained_400"],
    ["", 400, "unknown unexplained_400"],
    ["prompt is too long: 250000 tokens > 200000 maximum", 400, "healthy"],
    ["Your credit balance is too low to access the API.", 400, "healthy"],
    ["metadata.user_id: String should have at most 256 characters", 400, "healthy"],
    ["Rate limited", 429, "healthy"],
    ["Overloaded", 529, "healthy"],
  ])("%j, %i", async (message, status, health) => {
    const agent = new Agent().turns(2).fail(message, status);
    expect([healthOf(await judge(agent)), healthOf(await judge(agent, TARGET))]).toEqual([health, health]);
  });
});

describe("under a target", () => {
  test.each([
    ["a drop that the log does not explain", [dropped("messages.1.content.0")]],
    ["a drop of a block that the logged request lacks", [dropped("messages.9.content.0")]],
    ["another account", [dropped("messages.1.content.0", "organization_binding_mismatch")]],
    ["a model that a gateway swapped", [dropped("messages.1.content.0", "model_binding_mismatch")]],
  ])("%s is a doubt", async (_, input_transformations) => {
    expect(healthOf(await judge(new Agent().turns(2).turn({ input_transformations }), TARGET))).toBe(
      "unknown unexplained_under_target",
    );
  });

  test("a switch of model that the log shows is none", async () => {
    const agent = new Agent().turn().edit((body) => (body.model = "claude-opus-5"));
    agent.turn({ input_transformations: [dropped("messages.1.content.0", "model_binding_mismatch")] });
    expect(healthOf(await judge(agent, TARGET))).toBe("healthy");
  });

  test("a setting that only the logged model refused is none", async () => {
    const agent = new Agent({ model: "claude-sonnet-4-5", thinking: ADAPTIVE })
      .turns(2)
      .fail("adaptive thinking is not supported on this model");
    expect(healthOf(await judge(agent, TARGET))).toBe("healthy");
  });
});

describe("a chat whose replies are rewritten", () => {
  const SAID = [
    "The refund is booked twice in the ledger module.",
    "A lock around the booking mends that for good.",
    "All forty tests of the checkout pass with it now.",
  ];

  function chat(rewrite: (thought: string, said: string) => object[], more = (_body) => {}) {
    const agent = new Agent();
    for (const said of SAID)
      agent.turn({ content: [{ ...agent.thinking(), thinking: `Let me think. ${[...said].reverse().join("")}` }, text(said)] });
    for (const message of agent.messages.filter(({ role }) => role === "assistant"))
      message.content = rewrite(message.content[0].thinking, message.content[1].text);
    return agent.edit(more).turn();
  }

  test.each<[string, (thought: string, said: string) => object[]]>([
    ["thinking as a text block", (thought, said) => [text(`[Reasoning] ${thought}`), text(said)]],
    ["thinking inside the answer", (thought, said) => [text(`<think>${thought}</think>\n\n${said}`)]],
    ["an answer cut short", (_, said) => [text(`${said.slice(0, 20)}…`)]],
    ["an answer in other markup", (_, said) => [text(`**Assistant:** ${said.toUpperCase()}`)]],
  ])("with %s is still one conversation, which lost its thinking", async (_, rewrite) => {
    const { report, findings } = await judge(chat(rewrite));
    expect([report.status, report.conversations.length]).toEqual(["reasoning_lost", 1]);
    expect(findings).toMatchObject([{ cause: "thinking_stripped", blocksLost: 3 }]);
  });

  test("is linked by a whole answer where its opening changed too", async () => {
    const { report } = await judge(
      chat(
        (thought, said) => [text(`${thought}\n${said}`)],
        (body) => (body.messages[0].content = "Other words."),
      ),
    );
    expect([report.status, report.conversations.length]).toEqual(["reasoning_lost", 1]);
  });

  test.each<[string, (thought: string, said: string) => object[], string]>([
    ["as text", (thought, said) => [text(`<think>${thought}</think>`), text(said)], "reasoning_lost"],
    ["behind a label", (_, said) => [text(`Assistant: ${said}`)], "reasoning_lost"],
    ["past recognition", () => [text("(answered)")], "unknown unlinked_request"],
  ])("%s shows in a log of requests alone", async (_, rewrite, health) => {
    const requests = chat(rewrite).log.records.map(({ request }) => ({ request }));
    expect(healthOf(await judge(jsonLines(requests)))).toBe(health);
  });

  test.each<[string, (thought: string, said: string) => object[], string]>([
    ["links it by its thinking in tags", (thought, said) => [text(`<think>${thought}</think>`), text(said)], "reasoning_lost"],
    ["is a doubt where only they are left", (_, said) => [text(said)], "unknown unlinked_request"],
  ])("with short answers and another opening, %s", async (_, rewrite, health) => {
    const agent = new Agent();
    for (const [index, said] of ["Yes.", "No.", "Done."].entries())
      agent.turn({ content: [{ ...agent.thinking(), thinking: SAID[index] }, text(said)] });
    for (const message of agent.messages.filter(({ role }) => role === "assistant"))
      message.content = rewrite(message.content[0].thinking, message.content[1].text);
    expect(healthOf(await judge(agent.edit((body) => (body.messages[0].content = "Other words.")).turn()))).toBe(health);
  });

  test("past recognition is a doubt", async () => {
    expect(healthOf(await judge(chat(() => [text("(answered)")])))).toBe("unknown unlinked_request");
  });

  test("is not a conversation that starts afresh from a summary", async () => {
    const agent = new Agent();
    for (const said of SAID) agent.turn({ content: [agent.thinking(), text(said)] });
    const messages = [
      { role: "user", content: `So far: ${SAID.join(" ")}` },
      { role: "assistant", content: "Understood." },
      { role: "user", content: "Go on." },
    ];
    new Agent({ messages }, agent.log).turns(2);
    expect(healthOf(await judge(agent))).toBe("healthy");
  });

  test("is not an example in the prompt that replies imitate", async () => {
    const log = new Transcript();
    for (const task of ["one", "two", "three"]) {
      const messages = [
        { role: "user", content: "For example?" },
        { role: "assistant", content: `${SAID[0]}\nExample.` },
        { role: "user", content: task },
      ];
      const agent = new Agent({ messages }, log);
      agent.turn({ content: [agent.thinking(), text(`${SAID[0]}\nTask ${task}.`)] }).turn();
    }
    const result = await judge(String(log));
    expect([healthOf(result), result.report.conversations.length]).toEqual(["healthy", 3]);
  });
});

describe("a synthetic run", () => {
  function beside(playReal: (agent: Agent) => unknown) {
    const simulated = Object.assign(new Agent(), { record: { prefixscope: { version: 1, format: "synthetic" } } }).turns(3);
    playReal(new Agent({ system: "The real agent." }, simulated.log));
    return judge(simulated);
  }

  test("alone is healthy, and says that it is one", async () => {
    const { view } = await beside(() => {});
    expect([view.status, view.headline.join(" ")]).toEqual(["healthy", expect.stringContaining("This run is synthetic")]);
  });

  test("cannot vouch for real calls that prove nothing", async () => {
    expect(healthOf(await beside((agent) => agent.turn()))).toBe("unknown real_calls_untested");
  });

  test("adds nothing to the figures of real calls", async () => {
    const { report } = await beside((agent) => agent.turns(2));
    expect([report.status, report.cost.outputTokens]).toEqual(["healthy", 2000]);
  });

  describe.each([
    ["OpenInference", (call) => openinference(call)],
    ["OpenInference, streamed", (call) => openinference(call, true)],
    ["the AI SDK", aiSdk],
    ["the GenAI conventions", genAi],
  ])("in spans of %s", (_, toSpan) => {
    test.each([
      ["a tool loop", ["search"]],
      ["a chat", []],
    ])("%s is recognised, and stays linked to its 400", async (_, calls) => {
      const client = new SimulatedClient({ calls });
      client.turns(5);
      client.send({ system: "Be thorough." });
      const records = client.records.map((record) => ({ ...record, timestamp: new Date(record.timestamp).toISOString() }));
      const { view, report } = await judge(otlpLines(callsOf({ log: { records } }).map(toSpan)));
      expect([view.synthetic, report.conversations.length]).toEqual([true, 1]);
      expect(report.findings.map(({ cause }) => cause)).toContain("system_changed");
    });
  });

  test("is not what a real reply becomes by quoting one", async () => {
    const agent = new Agent();
    const { view } = await judge(agent.turn({ content: [agent.thinking(), text("Synthetic reply 1.1 – not from a model.")] }));
    expect(view.synthetic).toBeUndefined();
  });
});

test.each([
  ["Your credit balance is too low. Please go to Plans & Billing.", "healthy"],
  ["messages.3.content.1: `billing_report` cannot follow that block", "unknown unexplained_400"],
  ["tools.2: `get_quota` is not the tool that was offered before", "unknown unexplained_400"],
  ["The `billing` tool is not the one that was offered before", "unknown unexplained_400"],
  ["The api_key argument of an earlier tool call was changed", "unknown unexplained_400"],
  ["The maximum context length is 200000 tokens. Shorten the messages or the tools.", "healthy"],
  ["The call to billing_report does not fit the earlier turns", "unknown unexplained_400"],
])("a 400 that says “%s” leaves the log %s", async (message, expected) => {
  expect(healthOf(await judge(new Agent().turns(3).fail(message)))).toBe(expected);
});

describe("an exception that is logged in place of the response", () => {
  const message = bound("messages.1.content.0");
  const body = { type: "error", error: { type: "invalid_request_error", message } };
  const headers = { "x-api-key": "canary-in-a-header" };

  test.each<[object, string]>([
    [{ error: body.error }, "broken"],
    [{ error: { status: 400, message, headers } }, "broken"],
    [{ err: { status: 400, body } }, "broken"],
    [{ response: null, error: `400 ${JSON.stringify(body)}` }, "broken"],
    [{ exception: `BadRequestError: ${message}` }, "broken"],
    [{ error: { type: "invalid_request_error", message: "That tool does not fit the earlier turns" } }, "unknown"],
    [{ error: "Request timed out." }, "healthy"],
    [{ error: { status: 429, message: "Slow down." } }, "healthy"],
  ])("%j leaves the log %s", async (members, status) => {
    const agent = new Agent({ thinking: ADAPTIVE }).turns(3);
    Object.assign(agent.send(undefined), members);
    const { report, exported } = await read(String(agent.log));
    expect(report.status).toBe(status);
    expect(exported).not.toContain("canary");
  });
});
