import { describe, expect, test } from "vitest";
import { Agent, bound, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const parents = ({ requests }) =>
  requests.map(({ parent }) => parent && `${parent.index} ${parent.reason}${parent.inferred ? " (inferred)" : ""}`);
const sizes = ({ conversations }) => conversations.map(({ turns }) => turns);

test("subagents that share system, tools, opening and session id are two conversations", async () => {
  const first = new Agent();
  first.record.session = "one";
  const second = first.fork();
  for (let round = 0; round < 3; round++) for (const agent of [first, second]) agent.turn();
  const { report } = await judge(first);
  expect([sizes(report), report.findings]).toEqual([[3, 3], []]);
});

test("a parent is found by signature, then tool-call id, then text", async () => {
  const agent = new Agent().turns(2).strip(1, 3);
  agent.turn({ content: [text("The refund is rounded twice, in two places.")] }).turn();
  expect(parents((await judge(agent)).report)).toEqual([null, "0 signature", "1 tool_call_id", "2 reply_content (inferred)"]);
});

test("an edit to system, tools and the first message at once does not break the link", async () => {
  const agent = new Agent()
    .turn()
    .edit((b) => Object.assign(b, { system: "New.", tools: [] }))
    .edit((b) => (b.messages[0].content = "Other work."));
  const { report, causes } = await judge(agent.turn());
  expect([sizes(report), causes.sort()]).toEqual([[2], ["first_message_changed", "system_changed", "tools_changed"]]);
});

test("forks, rewinds and an edited last message are legal", async () => {
  const agent = new Agent().turns(2);
  const side = agent
    .fork()
    .edit((b) => b.messages[4].content.push(text("Try another way.")))
    .turns(2);
  agent
    .turn()
    .edit((b) => b.messages.splice(3))
    .turns(2);
  const { report, view } = await judge(side);
  expect([sizes(report), report.findings, report.status]).toEqual([[7], [], "healthy"]);
  expect(view.requests.flatMap(({ marks }, index) => (marks?.includes("fork") ? index : []))).toEqual([4, 5]);
});

test("a failed request is no baseline", async () => {
  const agent = new Agent().turns(2);
  agent.fork().edit(changeDate).fail(bound("messages.1.content.0"));
  const { grid, findings } = await judge(agent.turn());
  expect(grid[0]).toBe("+ . x .");
  expect(findings).toMatchObject([{ cause: "system_changed", occurrences: 1, firstRequest: { index: 2 } }]);
});

test("a failed opening joins its retry", async () => {
  const { report, view } = await judge(new Agent().fail("Overloaded", 529).turns(2));
  expect([sizes(report), view.requests[1].marks]).toEqual([[2], ["retry"]]);
});

test.each([true, false])("a file may be newest first (with times: %s)", async (timed) => {
  const agent = new Agent().turns(2).edit(changeDate).turns(2);
  for (const record of agent.log.records.reverse()) if (!timed) delete record.timestamp;
  const { findings, grid } = await judge(agent);
  expect(grid[0]).toBe("+ . x x");
  expect(findings).toMatchObject([{ cause: "system_changed", firstRequest: { index: 1 } }]);
});

test("without replies, producers are inferred from the requests", async () => {
  const agent = new Agent()
    .turns(3)
    .edit((b) => (b.messages[2].content[0].content = "Cleared."))
    .turn();
  for (const record of agent.log.records) delete record.response;
  const { report, last, causes, view } = await judge(agent);
  expect(parents(report)).toEqual([
    null,
    "0 extends_messages (inferred)",
    "1 shared_signature (inferred)",
    "2 shared_signature (inferred)",
  ]);
  expect({ last, causes }).toEqual({ last: ["valid", "prefix_mismatch", "prefix_mismatch"], causes: ["tool_result_changed"] });
  expect(view.blocks.every(({ inferred }) => inferred)).toBe(true);
});

test("replies logged without signatures are no damage", async () => {
  const agent = new Agent().turns(3);
  for (const record of agent.log.records) record.response.body.content[0].signature = "";
  const { last, causes } = await judge(agent);
  expect({ last, causes }).toEqual({ last: ["valid", "valid"], causes: [] });
});

test("a short reply that many conversations give links none of them", async () => {
  const first = new Agent().turn({ content: [text("Done.")] });
  new Agent(
    { system: "Another agent.", messages: [{ role: "user", content: "Tidy up." }, ...first.messages.slice(1)] },
    first.log,
  ).turn();
  const { report } = await judge(first);
  expect([sizes(report), report.findings]).toEqual([[1, 1], []]);
});

describe("a long reply with no other mark", () => {
  const SAID = [text("The refund is rounded twice, in two places.")];

  /** One agent gets the reply `SAID`, and a second agent replays it after different earlier messages. */
  async function carried({ sessions = [], times = 1, early = false, beside = [] }) {
    const first = new Agent();
    first.record.session = sessions[0];
    const messages = [
      { role: "user", content: "Tidy up." },
      { role: "assistant", content: [...SAID, ...beside] },
      { role: "user", content: "Go on." },
    ];
    const other = Object.assign(new Agent({ messages }, first.log), { record: { session: sessions[1] } });
    if (early) other.turn();
    for (let time = 0; time < times; time++) first.fork().turn({ content: SAID });
    if (!early) other.turn();
    return parents((await judge(first)).report).filter(Boolean);
  }

  test.each([[[]], [["one", "one"]], [["one"]], [[undefined, "one"]]])("links, with the session ids %j", async (sessions) => {
    expect(await carried({ sessions })).toEqual(["0 reply_content (inferred)"]);
  });

  test.each([
    ["across sessions", { sessions: ["one", "two"] }],
    ["where two requests got it", { times: 2 }],
    ["before it was given", { early: true }],
    ["beside a call that it did not make", { beside: [{ type: "tool_use", id: "toolu_other", name: "read_file", input: {} }] }],
  ])("links nothing %s", async (_, scene) => expect(await carried(scene)).toEqual([]));
});

test.each([
  ["system prompt", (b) => (b.system = "Another agent.")],
  ["tools", (b) => b.tools.pop()],
  ["model", (b) => (b.model = "claude-fable-5-2")],
  ["past", (b) => (b.messages[0].content = "Tidy up.")],
])("a reply that a cache served twice goes to the request with the same %s", async (_, differ) => {
  const first = new Agent();
  const content = [first.thinking(), first.call()];
  const other = first.fork().edit(differ);
  for (const agent of [first, other]) agent.turn({ content });
  const { report } = await judge(first.turn());
  expect([parents(report).at(-1), report.status]).toEqual(["0 signature", "healthy"]);
});

test("on a coarse clock, a failure comes before its retry and a shorter request before a longer", async () => {
  const agent = new Agent().turn().fail("Overloaded", 529).turns(2);
  for (const record of agent.log.records.reverse()) record.timestamp = "2026-10-05T09:00:00Z";
  const { examination } = await judge(agent);
  expect(examination.requests.map(({ exchange }) => exchange.logged.place.index)).toEqual([3, 2, 1, 0]);
});

test.each([true, false])("without times or replies, the order is told from the requests (newest first: %s)", async (reversed) => {
  const agent = new Agent().turns(4);
  agent.log.records = agent.log.records.map(({ request }) => ({ request }));
  if (reversed) agent.log.records.reverse();
  const { report, grid } = await judge(agent);
  expect([sizes(report), grid[0]]).toEqual([[4], "+ . . ."]);
});

test("replies logged without their thinking take it from their first replay", async () => {
  const agent = new Agent().turns(2).edit(changeDate).turn();
  for (const record of agent.log.records) record.response.body.content.shift();
  expect((await judge(agent)).grid).toEqual(["+ . x", "_ + x"]);
});

test("an example exchange that two conversations open with does not link them", async () => {
  const agent = new Agent({
    model: "claude-sonnet-4-5",
    messages: [
      { role: "user", content: "Hello." },
      { role: "assistant", content: "An example that many agents open with." },
      { role: "user", content: "Go on." },
    ],
  });
  agent.fork().turn();
  expect(sizes((await judge(agent.turn())).report)).toEqual([1, 1]);
});
