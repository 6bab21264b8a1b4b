import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

/** Differences that are not edits, or that a log hides, each beside a very similar difference that is an edit. */

const outcome = async (agent: Agent) => {
  const { report, causes } = await judge(agent);
  return [report.status, ...causes];
};

describe("a mask or a cut hides only itself", () => {
  const CUT = "... (litellm_truncated skipped 500 chars. Truncation is a safeguard.) ...";
  const PLACES = {
    system_changed: (b, words) => (b.system = [text("You are an agent."), text(words)]),
    tools_changed: (b, words) => (b.tools[0].description = words),
    first_message_changed: (b, words) => (b.messages[0].content[0].text = words),
  };
  const rewritten = (set, before: string, after: string) =>
    new Agent()
      .edit((b) => set(b, before))
      .turn()
      .edit((b) => set(b, after))
      .turn();

  describe.each(Object.entries(PLACES))("%s", (cause, set) => {
    test.each([
      ["before the cut", `Day 1${CUT}The end.`, `Day 2${CUT}The end.`],
      ["after the cut", `Start${CUT}Day 1.`, `Start${CUT}Day 2.`],
      ["against a text that was not cut", "Day 1 was short.", `Day 2${CUT}short.`],
    ])("shows %s", async (_, before, after) => expect(await outcome(rewritten(set, before, after))).toEqual(["broken", cause]));

    test.each([
      ["the same cut", `Start${CUT}End.`, `Start${CUT}End.`],
      ["a cut at another place", `Start${CUT}the end.`, `Start here${CUT}end.`],
      ["a cut of the same text", "Start in the middle. End.", `Start${CUT}End.`],
      ["a mask", "Day 1", "[REDACTED]"],
    ])("is unknown for %s", async (_, before, after) =>
      expect(await outcome(rewritten(set, before, after))).toEqual(["unknown"]),
    );
  });

  test.each([
    ["another system block", "system_changed", (b) => b.system.push(text("[REDACTED]")), changeDate],
    ["another tool", "tools_changed", (b) => (b.tools[0].description = "[REDACTED]"), (b) => (b.tools[1] = tool("deploy"))],
    [
      "another field of the tool",
      "tools_changed",
      (b) => (b.tools[0].description = "[REDACTED]"),
      (b) => (b.tools[0].input_schema.required = ["path"]),
    ],
  ])("an edit to %s shows", async (_, cause, mask, edit) => {
    expect(await outcome(new Agent().edit(mask).turn().edit(edit).turn())).toEqual(["broken", cause]);
  });

  test("an edit shows beside a masked key of one input, and before a masked signature", async () => {
    const calling = new Agent();
    calling.turn({ content: [{ ...calling.call(), input: { token: "[REDACTED]", page: 1 } }] }).turn();
    expect(await outcome(calling.edit((b) => (b.messages[1].content[0].input.page = 2)).turn())).toEqual([
      "broken",
      "tool_input_changed",
    ]);
    const masked = new Agent().turn().edit((b) => (b.messages[1].content[0].signature = "[REDACTED]"));
    expect(await outcome(masked.edit(changeDate).turn())).toEqual(["broken", "system_changed"]);
  });
});

describe("pinning an MCP tool list", () => {
  const FETCHED = [tool("find"), tool("open")];
  function pinning(pin: object[], listed = true) {
    const agent = new Agent({ tools: [{ type: "mcp_toolset", mcp_server_name: "docs" }] });
    const listing = listed ? [{ type: "mcp_tool_listing", mcp_server_name: "docs", tools: FETCHED }] : [];
    agent.turn({ content: [...listing, agent.thinking(), text("Found it.")] });
    return agent.edit((b) => (b.tools[0].tools = pin)).turn();
  }

  test("is no edit where it is the list that was fetched", async () =>
    expect(await outcome(pinning(FETCHED.toReversed()))).toEqual(["healthy"]));
  test("is an edit where it is another", async () =>
    expect(await outcome(pinning([tool("find")]))).toEqual(["broken", "tools_changed"]));
  test("is unknown where the log lacks what was fetched", async () =>
    expect(await outcome(pinning(FETCHED, false))).toEqual(["unknown"]));
});

describe("system-role messages that are left out for a model that refuses them", () => {
  const RULE = { role: "system", content: "Read-only mode." };
  const detour = (model: string) =>
    new Agent({ thinking: ADAPTIVE })
      .edit((b) => b.messages.push(RULE))
      .turn()
      .edit((b) => Object.assign(b, { model }).messages.splice(1, 1))
      .turn()
      .edit((b) => (b.model = "claude-fable-5-1"));
  const putBack = (b) => b.messages.splice(1, 0, RULE);

  test("are no edit", async () => {
    const { report, last } = await judge(detour("claude-haiku-4-5").edit(putBack).turn());
    expect([report.findings.map(({ cause }) => cause), last]).toEqual([["model_switch"], ["valid", "valid"]]);
  });

  test("must come back with the model that takes them", async () => {
    expect(await outcome(detour("claude-haiku-4-5").turn())).toEqual(["broken", "reminder_removed", "model_switch"]);
  });

  test("must stay for a model that takes them", async () => {
    expect(await outcome(detour("claude-opus-5").edit(putBack).turn())).toContain("content_inserted");
  });
});

test("connector text before a fallback block may be left out", async () => {
  const agent = new Agent({ model: "claude-opus-5" });
  const handover = { type: "fallback", from: { model: "claude-fable-5-1" }, to: { model: "claude-opus-5" } };
  agent.turn({ content: [{ type: "connector_text", connector_text: "Looking." }, handover, agent.thinking(), text("Done.")] });
  expect(await outcome(agent.edit((b) => b.messages[1].content.shift()).turn())).toEqual(["healthy"]);
});

describe("a request with no logged response", () => {
  const edited = () => new Agent({ thinking: ADAPTIVE }).turns(2).edit((b) => (b.messages[2].content[0].content = "[cleared]"));
  const lastOf = (agent: Agent) => {
    agent.send(undefined);
    return judge(agent).then(({ last }) => last);
  };

  test("was let through where its conversation's replies show such an account", async () => {
    expect(await lastOf(edited().turn())).toEqual(["valid", "prefix_mismatch", "valid"]);
  });

  test("was enforced where they also show a 400", async () => {
    expect(await lastOf(edited().fail(bound("messages.3.content.0")).turn())).toEqual([
      "valid",
      "prefix_mismatch",
      "prefix_mismatch",
    ]);
  });
});

test("Mythos Preview runs no check", async () => {
  expect(await outcome(new Agent({ model: "claude-mythos-preview" }).turn().edit(changeDate).turn())).toEqual([
    "at_risk",
    "system_changed",
  ]);
});
