import { expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, DROP_BLOCK, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const sent = (body) => (agent) => agent.edit((b) => Object.assign(b, body)).turn();
const withHeaders = (beta, play) => (agent) => play(Object.assign(agent, { request: { headers: { "anthropic-beta": beta } } }));
const appended = (message) => (agent) => agent.edit((b) => b.messages.push(message)).turn();
const removal = { type: "tool_removal", tool: { type: "tool_reference", name: "run_tests" } };
const talking = (agent, count) => {
  for (let turn = 0; turn < count; turn++) agent.turn({ content: [agent.thinking(), text(`Step ${turn}.`), agent.call()] });
  return agent;
};

test.each([
  ["forced_tool_choice", sent({ tool_choice: { type: "tool", name: "run_tests" } })],
  ["thinking_config_refused", sent({ thinking: { type: "disabled" } })],
  ["thinking_config_refused", sent({ thinking: { type: "enabled", budget_tokens: 2000 } })],
  ["prefill", appended({ role: "assistant", content: "{" })],
  ["sampling_parameters", sent({ temperature: 0.2 })],
  ["block_binding_misused", withHeaders("other-2026-01-01", sent({ thinking: DROP_BLOCK }))],
  ["block_binding_misused", sent({ model: "claude-sonnet-5-5", thinking: { ...DROP_BLOCK, type: "between_tools" } })],
  [
    "beta_header_missing",
    withHeaders("other-2026-01-01", appended({ role: "system", clear_at: "next_user_message", content: "Be brief." })),
  ],
  ["clear_at_with_tool_changes", appended({ role: "system", clear_at: "next_user_message", content: [removal] })],
  [
    "system_message_in_tool_call",
    (agent) =>
      agent
        .turn()
        .edit((b) => b.messages.splice(2, 0, { role: "system", content: "Be brief." }))
        .turn(),
  ],
  ["effort_changed", (agent) => sent({ output_config: { effort: "low" } })(agent.turn())],
  ["fallback_not_allowed", sent({ fallbacks: [{ model: "claude-haiku-4-5" }] })],
  ["fallback_not_allowed", sent({ model: "us.anthropic.claude-fable-5-1", fallbacks: "default" })],
  ["refusal", (agent) => agent.turn({ content: [], stop_reason: "refusal", stop_details: { category: "cyber" } })],
  ["single_tool_calls", (agent) => talking(agent, 12)],
  [
    "drop_block_left_on",
    (agent) => sent({ thinking: DROP_BLOCK })(agent).edit(changeDate).turn().edit(changeDate).turn().edit(changeDate).turn(),
  ],
  [
    "rejected_body_resent",
    (agent) => agent.turn().edit(changeDate).fail(bound("messages.1.content.0")).fail(bound("messages.1.content.0")),
  ],
  [
    "compaction_in_tool_call",
    (agent) =>
      agent
        .turn()
        .edit((b) => b.messages.pop())
        .edit((b) => (b.compaction = { type: "summarize" }))
        .fail("Refused."),
  ],
  ["all_tools_deferred", sent({ tools: [tool("deploy", { defer_loading: true })] })],
  ["priority_tier", sent({ service_tier: "priority" })],
  ["progress_text_hidden", (agent) => agent.turns(5)],
  [
    "data_retention",
    (agent) => agent.fail("In order to access this model, your organization or workspace must have data retention enabled."),
  ],
  [
    "request_refused",
    (agent) => agent.fail("messages.1.content.0: `thinking` blocks in the latest assistant message cannot be modified."),
  ],
])("finds %s", async (cause, play) => {
  const { report, remarks } = await judge(play(new Agent({ thinking: ADAPTIVE })));
  expect(remarks).toEqual([cause]);
  expect(report.findings.at(-1)).toMatchObject({ severity: "lint", fix: { advice: expect.any(String) } });
});

test.each([
  ["a setting that this model takes", sent({ model: "claude-sonnet-4-5", temperature: 0.2, tool_choice: { type: "any" } })],
  ["a feature whose headers were not logged", appended({ role: "system", clear_at: "next_user_message", content: "Be brief." })],
  ["a feature with its header", withHeaders("thinking-binding-controls-2026-08-01", sent({ thinking: DROP_BLOCK }))],
  [
    "a per-message effort under Claude Code's header",
    withHeaders("per-turn-control-2026-07-01", appended({ role: "system", output_config: { effort: "low" }, content: [] })),
  ],
  ["a retry after an overload", (agent) => agent.fail("Overloaded", 529).turn()],
  ["a short run of single calls", (agent) => talking(agent, 11)],
])("passes over %s", async (_, play) => {
  expect((await judge(play(new Agent({ thinking: ADAPTIVE })))).remarks).toEqual([]);
});

test("a target judges and prices the log as if that model had served it on a new account", async () => {
  const agent = new Agent({ model: "claude-sonnet-4-5", thinking: { type: "enabled", budget_tokens: 2000 } })
    .turns(2)
    .edit(changeDate)
    .turns(2);
  const [logged, migrated] = [await judge(agent), await judge(agent, "claude-fable-5-1")];
  expect([logged.grid[0], logged.report.status, logged.remarks]).toEqual(["+ . u u", "at_risk", []]);
  expect([migrated.grid[0], migrated.report.status, migrated.remarks]).toEqual([
    "+ . x x",
    "broken",
    ["thinking_config_refused"],
  ]);
  expect(migrated.view.blocks[0].runs.at(-1)?.fate).toBe("rejected");
  expect(migrated.report.cost).toMatchObject({
    billedUsd: expect.closeTo(0.204, 8),
    extraOutputTokens: 0,
    extraOutputTokensIfEnforced: 180,
  });
});
