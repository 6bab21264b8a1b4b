import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const TARGET = "claude-fable-5-1";
const FIRST = "messages.1.content.0";
const rated = async (agent: Agent, target?: string) =>
  (await judge(agent, target)).report.findings.map(({ severity, cause }) => `${severity} ${cause}`);
const plain = (body = {}) => new Agent({ thinking: ADAPTIVE, ...body });

describe("a refused request", () => {
  test.each([
    [
      "thinking_config_refused",
      { thinking: { type: "enabled", budget_tokens: 2000 } },
      '"thinking.type.enabled" is not supported for this model.',
    ],
    [
      "forced_tool_choice",
      { tool_choice: { type: "any" } },
      'tool_choice: type "tool" and "any" are not supported for this model.',
    ],
    ["sampling_parameters", { temperature: 0 }, "`temperature` is deprecated for this model."],
    [
      "prefill",
      {
        messages: [
          { role: "user", content: "Hi" },
          { role: "assistant", content: "{" },
        ],
      },
      "This model does not support assistant message prefill.",
    ],
    ["all_tools_deferred", { tools: [tool("a", { defer_loading: true })] }, "At least one tool must have defer_loading=false."],
    [
      "beta_header_missing",
      { context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } },
      "context_management: Extra inputs are not permitted",
    ],
    ["request_refused", {}, "`max_tokens` must be greater than `thinking.budget_tokens`."],
    ["request_refused", {}, "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1."],
  ])("is a break of %s, also on a model that the table takes for lenient", async (cause, body, message) => {
    for (const model of [TARGET, "claude-sonnet-4-6"]) {
      const { report, view } = await judge(
        plain({ model, ...body })
          .fail(message)
          .fail(message),
      );
      const breaks = report.findings.filter(({ severity }) => severity === "break");
      expect([report.status, breaks]).toMatchObject(["broken", [{ cause, occurrences: 1 }]]);
      expect(view.headline[0]).toContain("The API refused 2 requests with a 400.");
    }
  });

  test("in words that no check knows is charged to a setting that the model refuses, unless they are about something else", async () => {
    expect(await rated(plain({ temperature: 0 }).fail("Bad request."))).toEqual(["break sampling_parameters"]);
    expect(await rated(plain({ temperature: 0 }).fail("prompt is too long"))).toEqual([
      "lint sampling_parameters",
      "lint request_failed",
    ]);
  });

  test("for a shape is a break of the edit that left it, on a model with no check", async () => {
    const agent = plain({ model: "claude-sonnet-4-6" })
      .turns(3)
      .edit((b) => b.messages.splice(1, 1));
    const { findings } = await judge(
      agent.fail("messages.1.content.0: unexpected `tool_use_id` found in `tool_result` blocks: toolu_1."),
    );
    expect(findings).toMatchObject([{ cause: "history_truncated", severity: "break" }]);
    expect(findings[0].message).toContain("The API refused 1 request");
    expect(findings[0].message).not.toMatch(/let that pass|on migration/);
  });

  test("for want of thinking is a break of the stripping", async () => {
    const agent = plain({ model: "claude-sonnet-4-5" }).turn().strip(1);
    expect(
      await rated(agent.fail(`${FIRST}.type: Expected \`thinking\` or \`redacted_thinking\`, but found \`tool_use\`.`)),
    ).toEqual(["break thinking_stripped"]);
  });

  test("is not charged to an edit that the API had accepted", async () => {
    const agent = plain()
      .turn()
      .edit((b) => (b.messages[1].content[0].thinking = "Other words."))
      .turn();
    expect(
      await rated(agent.fail("messages.3.content.0: `thinking` blocks in the latest assistant message cannot be modified.")),
    ).toEqual(["break request_refused", "note thinking_text_edited"]);
  });

  test("for another reason is said beside a healthy verdict", async () => {
    const { report, view } = await judge(plain().turns(2).fail("prompt is too long"));
    expect([report.status, view.headline.at(-1)]).toEqual(["healthy", "1 request got a 400 for another reason."]);
  });

  test("that a check expects, with no response logged, leaves the log unknown", async () => {
    const agent = plain()
      .turn()
      .edit((b) => (b.temperature = 0));
    agent.send(undefined);
    expect((await judge(agent)).report.status).toBe("unknown");
  });
});

describe("under a target", () => {
  const unthinking = (turns: number, agent = new Agent({ model: "claude-sonnet-4-6", thinking: undefined })) => {
    for (let turn = 0; turn < turns; turn++) agent.turn({ content: [agent.call()] });
    return agent;
  };

  test("a setting that it refuses is a break, and a habit that only costs is not", async () => {
    expect(await rated(plain({ model: "claude-sonnet-5-5", thinking: { type: "between_tools" } }).turns(2), TARGET)).toEqual([
      "break thinking_config_refused",
    ]);
    const priority = { usage: { input_tokens: 1, output_tokens: 1, service_tier: "priority" } };
    expect(await rated(plain({ model: "claude-opus-4-6" }).turn(priority), TARGET)).toEqual(["lint priority_tier"]);
  });

  test.each([
    ["system_changed", changeDate],
    ["tools_changed", (b) => b.tools.pop()],
    ["tool_result_changed", (b) => (b.messages[2].content[0].content = "[cleared]")],
    ["history_truncated", (b) => b.messages.splice(1, 2)],
  ])("%s in a log without thinking is a predicted break", async (cause, edit) => {
    const agent = unthinking(1, unthinking(2).edit(edit));
    expect(await rated(agent)).toEqual([`note ${cause}`]);
    const { findings, report } = await judge(agent, TARGET);
    expect(findings).toMatchObject([{ cause, severity: "break", message: expect.stringContaining("We predict") }]);
    expect(report.cost.extraOutputTokensIfEnforced).toBeGreaterThan(0);
  });

  test("an edit after where its last block would be breaks nothing", async () => {
    const agent = unthinking(
      1,
      unthinking(2).edit((b) => (b.messages[3].content[0].input.page = 1)),
    );
    expect(await rated(agent, TARGET)).toEqual(["note reply_reshaped"]);
  });

  test("an edit breaks nothing where the target would not think, or the client strips all thinking", async () => {
    const off = unthinking(
      1,
      unthinking(2, new Agent({ model: "claude-haiku-4-5", thinking: { type: "disabled" } })).edit(changeDate),
    );
    expect(await rated(off, "claude-haiku-5-5")).toEqual(["note system_changed"]);
    const stripping = unthinking(1, unthinking(1, plain({ model: "claude-opus-5" }).turn().strip(1)).edit(changeDate));
    expect(await rated(stripping, TARGET)).toEqual(["loss thinking_stripped", "note system_changed"]);
  });

  test("a clean log without thinking is not healthy", async () => {
    const { view } = await judge(unthinking(3), TARGET);
    expect([view.status, view.findings, view.headline[1]]).toEqual([
      "untested",
      [],
      expect.stringContaining("sends thinking back"),
    ]);
  });

  test("a logged mismatch that the log does not explain still fails, and a setting that only the old model refused does not", async () => {
    expect(await rated(plain().turn().fail(bound(FIRST)), "claude-opus-5-5")).toEqual(["break request_refused"]);
    expect(
      await rated(plain({ model: "claude-sonnet-4-5" }).fail("adaptive thinking is not supported on this model"), TARGET),
    ).toEqual(["lint request_failed"]);
  });

  test("progress text that the logged model wrote, and that people watch, would be hidden", async () => {
    const agent = new Agent({ model: "claude-opus-5", thinking: ADAPTIVE, stream: true });
    for (let turn = 0; turn < 3; turn++) agent.turn({ content: [agent.thinking(), text(`Step ${turn}.`), agent.call()] });
    expect([await rated(agent), await rated(agent, TARGET)]).toEqual([[], ["lint progress_text_hidden"]]);
  });
});

describe("signatures that prove nothing", () => {
  const signing = (signature: string, model = TARGET) =>
    Object.assign(new Agent({ model }), { thinking: () => ({ type: "thinking", thinking: "", signature }) }).turns(3);

  test.each([
    ["a stub's", "test-signature", TARGET, "broken"],
    ["another vendor's", "", "glm-5", "at_risk"],
  ])("%s are no break, and hide no edit", async (_, signature, model, edited) => {
    const { report, findings } = await judge(signing(signature, model));
    expect([report.status, findings]).toEqual(["unknown", []]);
    const after = await judge(signing(signature, model).edit(changeDate).turn());
    expect([after.report.status, after.causes]).toEqual([edited, ["system_changed"]]);
  });
});

describe("a finding counts", () => {
  test("a retry of its edit as no new occurrence", async () => {
    const agent = plain().turns(2).edit(changeDate).fail(bound(FIRST)).edit(changeDate).fail(bound(FIRST));
    const { findings, view } = await judge(
      agent.edit((b) => b.messages.push({ role: "user", content: "Try again." })).fail(bound(FIRST)),
    );
    expect([findings, view.edits]).toMatchObject([
      [{ occurrences: 1, message: expect.stringContaining("rejected 3 requests") }],
      [{}],
    ]);
  });

  test("only the requests that its own edit harmed", async () => {
    const agent = new Agent()
      .turns(2)
      .edit((b) => (b.messages[2].content[0].content = "[cleared]"))
      .turns(4);
    const { findings } = await judge(agent.edit(changeDate).turns(2));
    expect(findings.map(({ message }) => message.replace(/.*\. We/, "We"))).toEqual([
      "We predict that 1 thinking block was dropped on 6 requests.",
      "We predict that 6 thinking blocks were dropped on 2 requests.",
    ]);
  });
});
