import { describe, expect, test } from "vitest";
import { Agent, image, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const byUrl = (url) => ({ type: "image", source: { type: "url", url } });
const reversed = (object) => Object.fromEntries(Object.entries(object).reverse());

/** Each row: what it shows, how the conversation is set up, and what is changed after two turns. */
async function afterChange(prepare, change) {
  return judge(new Agent().edit(prepare).turns(2).edit(change).turn());
}
const asItIs = () => {};

describe("what is no edit", () => {
  test.each([
    [
      "key order",
      asItIs,
      (b) =>
        (b.messages[1].content[1] = reversed({ ...b.messages[1].content[1], input: reversed(b.messages[1].content[1].input) })),
    ],
    [
      "a cache_control marker",
      asItIs,
      (b) => [b.system[0], b.tools[1], b.messages[0].content[0]].map((part) => (part.cache_control = { type: "ephemeral" })),
    ],
    [
      "another parameter",
      asItIs,
      (b) => Object.assign(b, { max_tokens: 9, metadata: { note: "x" }, tool_choice: { type: "none" } }),
    ],
    ["a string for one text block of a message", asItIs, (b) => (b.messages[0].content = b.messages[0].content[0].text)],
    ["a string for one text block of system", asItIs, (b) => (b.system = b.system[0].text)],
    [
      "one text block for the string of a tool result",
      asItIs,
      (b) => (b.messages[2].content[0].content = [text(b.messages[2].content[0].content)]),
    ],
    ["whitespace at the edges", asItIs, (b) => (b.system[0].text = `\n ${b.system[0].text}  `)],
    ["a blank text block", asItIs, (b) => b.messages[0].content.push(text(" \n"))],
    [
      "one assistant message as two",
      asItIs,
      (b) => b.messages.splice(1, 1, ...b.messages[1].content.map((block) => ({ role: "assistant", content: [block] }))),
    ],
    [
      "one user message as two",
      (b) => b.messages[0].content.push(text("Be brief.")),
      (b) => b.messages.splice(0, 1, ...b.messages[0].content.map((block) => ({ role: "user", content: [block] }))),
    ],
    ["null and empty citations", asItIs, (b) => Object.assign(b.messages[0].content[0], { citations: [], title: null })],
    ["is_error: false", asItIs, (b) => (b.messages[2].content[0].is_error = false)],
    [
      "a deferred tool that was named and stays the same",
      (b) => [
        b.tools.push(tool("deploy", { defer_loading: true })),
        b.messages[0].content.push({ type: "tool_reference", tool_name: "deploy" }),
      ],
      (b) => b.tools.reverse(),
    ],
    [
      "one text block for the string of an MCP result",
      (b) => b.messages[0].content.push({ type: "mcp_tool_result", tool_use_id: "mcptoolu_1", content: "Done." }),
      (b) => (b.messages[0].content[1].content = [text("Done.")]),
    ],
    ["caller", asItIs, (b) => (b.messages[1].content[1].caller = { type: "direct" })],
    ["the order of tools", asItIs, (b) => b.tools.reverse()],
    [
      "spelled-out tool defaults",
      (b) => delete b.tools[0].description,
      (b) =>
        Object.assign(b.tools[0], {
          type: "custom",
          strict: false,
          defer_loading: false,
          description: "",
          input_examples: [],
          allowed_callers: ["direct"],
        }),
    ],
    ["a deferred tool that nothing names", asItIs, (b) => b.tools.push(tool("deploy", { defer_loading: true }))],
    [
      "the URL of an image",
      (b) => b.messages[0].content.push(byUrl("https://example.com/a.png")),
      (b) => (b.messages[0].content[1] = byUrl("https://example.com/b.png")),
    ],
    ["server-side context editing", asItIs, (b) => (b.context_management = { edits: [{ type: "clear_tool_uses_20250919" }] })],
    [
      "the attribution block",
      (b) => b.system.unshift(text("x-anthropic-billing-header: cch=1")),
      (b) => (b.system[0].text = "x-anthropic-billing-header: cch=2"),
    ],
  ])("%s", async (_, prepare, change) => {
    const { last, causes, report } = await afterChange(prepare, change);
    expect({ last, causes, status: report.status }).toEqual({ last: ["valid", "valid"], causes: [], status: "healthy" });
  });

  test("1.0 for 1, and JSON layout", async () => {
    const lines = String(new Agent().turns(3).log).trimEnd().split("\n");
    lines[2] = lines[2].replaceAll('"lines":40', '"lines": 40.0');
    expect((await judge(lines.join("\n"))).last).toEqual(["valid", "valid"]);
  });

  test("an empty tool result against one with no content", async () => {
    const agent = new Agent()
      .turn()
      .edit((b) => (b.messages[2].content[0].content = ""))
      .turn();
    expect((await judge(agent.edit((b) => delete b.messages[2].content[0].content).turn())).last).toEqual(["valid", "valid"]);
  });

  test("a cleared turn-scoped message that stays in place", async () => {
    const remind = (b) => b.messages.push({ role: "system", clear_at: "next_user_message", content: "Batch your reads." });
    expect((await judge(new Agent().edit(remind).turn().edit(remind).turn().edit(remind).turn())).last).toEqual([
      "valid",
      "valid",
    ]);
  });

  test("notes what it cannot compare, and what costs only cache", async () => {
    const moved = await afterChange(
      (b) => b.messages[0].content.push(byUrl("https://example.com/a.png")),
      (b) => {
        b.messages[0].content[1] = byUrl("https://example.com/b.png");
        b.tools.reverse();
      },
    );
    expect(moved.remarks.sort()).toEqual(["cache_only", "media_url_changed"]);
  });

  test.each([
    ["https://api.anthropic.com/v1/messages", []],
    ["https://gateway.example/v1/messages", ["attribution_block"]],
  ])("a varying attribution block at %s", async (url, remarks) => {
    const agent = new Agent().edit((b) => b.system.unshift(text("x-anthropic-billing-header: cch=1")));
    agent.request.url = url;
    agent
      .turn()
      .edit((b) => (b.system[0].text += "2"))
      .turn();
    expect((await judge(agent)).remarks).toEqual(remarks);
  });
});

describe("what is an edit", () => {
  const instruct = (more) => (b) => b.messages.push({ role: "system", content: "Do not write files.", ...more });

  test.each([
    ["is_error: true", (b) => (b.messages[2].content[0].is_error = true)],
    ["a citation", (b) => (b.messages[2].content[1].citations = [{ type: "char_location", cited_text: "total" }])],
    ["a trigger outside a fallback block", (b) => (b.messages[2].content[1].trigger = "retry")],
  ])("a field that is absent, against %s", async (_, change) => {
    const agent = new Agent().turn().edit((b) => b.messages[2].content.push(text("See above.")));
    expect((await judge(agent.turn().edit(change).turn())).last).toEqual(["valid", "prefix_mismatch"]);
  });

  test.each([
    ["a value in system", asItIs, (b) => (b.system[0].text += " Be brief.")],
    ["a value in a tool", asItIs, (b) => (b.tools[0].description = "Reads.")],
    ["one text block split in two", asItIs, (b) => (b.messages[0].content = [text("Fix the refund"), text("bug in checkout.")])],
    ["whitespace inside text", asItIs, (b) => (b.system[0].text = b.system[0].text.replace("\n", "\r\n"))],
    ["null in a schema", asItIs, (b) => (b.tools[0].input_schema.required = null)],
    ["eager_input_streaming: false", asItIs, (b) => (b.tools[0].eager_input_streaming = false)],
    ["other base64 data", (b) => b.messages[0].content.push(image("AAAA")), (b) => (b.messages[0].content[1] = image("BBBB"))],
    [
      "base64 for a URL",
      (b) => b.messages[0].content.push(byUrl("https://example.com/a.png")),
      (b) => (b.messages[0].content[1] = image("AAAA")),
    ],
    ["a system-role message inserted", asItIs, (b) => b.messages.splice(1, 0, { role: "system", content: "Be brief." })],
    ["a system-role message removed", instruct(), (b) => b.messages.splice(1, 1)],
    ["its clear_at", instruct(), (b) => (b.messages[1].clear_at = "next_user_message")],
    ["its output_config", instruct({ output_config: { effort: "low" } }), (b) => (b.messages[1].output_config.effort = "max")],
    [
      "the attribution text in a later block",
      (b) => b.system.push(text("x-anthropic-billing-header: cch=1")),
      (b) => (b.system[1].text += "2"),
    ],
    ["an unknown field", asItIs, (b) => (b.messages[0].content[0].mood = "calm")],
    [
      "an unknown block type",
      (b) => b.messages[0].content.push({ type: "hologram", depth: 1 }),
      (b) => (b.messages[0].content[1].depth = 2),
    ],
  ])("%s", async (_, prepare, change) => {
    expect((await afterChange(prepare, change)).last).toEqual(["prefix_mismatch", "prefix_mismatch"]);
  });

  test("null in a tool call's input harms only later blocks", async () => {
    expect((await afterChange(asItIs, (b) => (b.messages[1].content[1].input.mode = null))).last).toEqual([
      "valid",
      "prefix_mismatch",
    ]);
  });

  test("a thinking block moved within its turn", async () => {
    expect((await afterChange(asItIs, (b) => b.messages[1].content.reverse())).last?.[0]).toBe("prefix_mismatch");
  });

  test("integers that a double cannot tell apart", async () => {
    const lines = String(new Agent().edit((b) => (b.tools[0].input_schema.maximum = 7)).turns(2).log)
      .trimEnd()
      .split("\n");
    const log = lines.map((line, index) => line.replace('"maximum":7', `"maximum":900719925474099${2 + index}`)).join("\n");
    expect((await judge(log)).last).toEqual(["prefix_mismatch"]);
  });

  test.each([
    [
      "a tool_reference in a result",
      (b) => (b.messages[2].content[0].content = [{ type: "tool_reference", tool_name: "deploy" }]),
    ],
    [
      "a tool_addition",
      (b) =>
        b.messages.push({
          role: "system",
          content: [{ type: "tool_addition", tool: { type: "tool_reference", name: "deploy" } }],
        }),
    ],
  ])("a deferred tool changed after %s, for blocks after the naming", async (_, name) => {
    const agent = new Agent()
      .edit((b) => b.tools.push(tool("deploy", { defer_loading: true })))
      .turn()
      .edit(name)
      .turn();
    const { last, causes } = await judge(agent.edit((b) => (b.tools[2].description = "Ships it.")).turn());
    expect({ last, causes }).toEqual({ last: ["valid", "prefix_mismatch"], causes: ["tools_changed"] });
  });
});
