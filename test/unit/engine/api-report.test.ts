import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { explainApiError } from "@/lib/model/api-error";
import { ADAPTIVE, Agent, bound, changeDate, dropped, flagged, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const FIRST = "messages.1.content.0";
const reporting = (...entries) => ({ input_transformations: entries });

describe("input_transformations", () => {
  test("stands beside the verdict", async () => {
    const { report, view } = await judge(
      new Agent()
        .turn()
        .edit(changeDate)
        .turn(reporting(dropped(FIRST)))
        .turn(),
    );
    expect(report.requests.slice(1).map(({ blocks }) => blocks[0])).toEqual([
      { path: FIRST, verdict: "prefix_mismatch", reported: "dropped" },
      { path: FIRST, verdict: "prefix_mismatch", reported: null },
    ]);
    expect(view.agreement).toEqual({ agreed: 1, disagreed: 0, predicted: 1, reported: 1 });
  });

  test.each([
    ["prefix_binding_mismatch", "unexplained", "break"],
    ["model_binding_mismatch", "model_switch", "loss"],
    ["organization_binding_mismatch", "account_mismatch", "loss"],
    ["end_user_binding_mismatch", "account_mismatch", "loss"],
    ["moon_phase_mismatch", "report_unrecognised", "note"],
  ])("a drop for %s that the log does not show is %s", async (reason, cause, severity) => {
    const { report, last } = await judge(new Agent().turn().turn(reporting(dropped(FIRST, reason))));
    expect(last).toEqual(["valid"]);
    expect(report.findings).toMatchObject([{ cause, severity }]);
    expect(report.status).not.toBe("healthy");
  });

  test("an empty list that contradicts the verdict points downstream", async () => {
    const { findings, remarks, view } = await judge(new Agent().turn().edit(changeDate).turn(reporting()));
    expect(findings[0].message).toContain("look downstream");
    expect([remarks, view.blocks[0].runs[0].disagrees, view.cost.extraOutputTokens]).toEqual([["report_disagrees"], true, 0]);
  });

  test.each([
    ["claude-fable-5-1", reporting(), 1],
    ["claude-fable-5-1", {}, 0],
    ["claude-opus-5", reporting(), 0],
  ])("on %s, %j confirms %i verdicts", async (model, answer, agreed) => {
    expect((await judge(new Agent({ model }).turn().turn(answer))).view.agreement.agreed).toBe(agreed);
  });

  test("diagnostics and entries of a new type are shown as they came", async () => {
    const agent = new Agent().turn({
      ...reporting({ type: "image_resized", path: "messages.0" }),
      diagnostics: { cache_miss_reason: { type: "system_changed" } },
      context_management: { applied_edits: [{ type: "clear_tool_uses_20250919" }] },
    });
    agent.log.records[0].response.headers = { "Anthropic-Thinking-Prefix-Mismatch": "kind=system; block=1" };
    expect(
      answerQuery((await judge(agent)).examination, { kind: "request", requestIndex: 0 })?.diagnostics.map(({ value }) => value),
    ).toEqual([
      "kind=system; block=1",
      '{"type":"system_changed"}',
      '{"type":"clear_tool_uses_20250919"}',
      '{"type":"image_resized","path":"messages.0"}',
    ]);
  });
});

describe("the 400", () => {
  test("its index counts system messages and repeated roles with the message before", async () => {
    const agent = new Agent({ thinking: ADAPTIVE });
    agent.messages.push({ role: "user", content: [text("Be careful.")] }, { role: "system", content: "Read-only mode." });
    const { report } = await judge(agent.turns(2).edit(changeDate).fail(bound(FIRST)));
    expect(report.requests[2].blocks?.map(({ path, reported }) => `${path} ${reported}`)).toEqual([
      "messages.3.content.0 rejected",
      "messages.5.content.0 null",
    ]);
  });

  const message = `${bound("messages.3.content.0")} The \`system\` prompt differs from the one this block was created with.`;
  const body = JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } });

  test.each([
    ["as it is", body],
    ["as JSON in a JSON string", JSON.stringify({ error: { type: "upstream_error", message: body } })],
    ["by Bedrock", `ValidationException: ${message}`],
    ["as a bare message", JSON.stringify({ message })],
    ["by JSON-RPC", JSON.stringify({ jsonrpc: "2.0", error: { code: -32603, message: "Internal error", data: body } })],
    [
      "as a Python dict",
      `Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': '${message}'}}`,
    ],
    ["by LiteLLM", `litellm.BadRequestError: AnthropicException - ${body}`],
    ["without backticks", message.replaceAll("`", "")],
    ["in wrapped lines", message.replace("different conv", "different\n    conv")],
  ])("is recognised %s", (_, pasted) => {
    expect(explainApiError(pasted)).toMatchObject({
      kind: "prefix_mismatch",
      path: "messages.3.content.0",
      hint: expect.stringMatching(/^The .?system.? prompt differs.*with\.$/),
    });
  });

  test.each([
    [`${FIRST}: Invalid \`signature\` in \`thinking\` block`, "signature_invalid"],
    [
      `${FIRST}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified.`,
      "thinking_modified",
    ],
    [`${FIRST}.thinking.signature: Field required`, "signature_missing"],
    ["thinking.adaptive.block_binding: Extra inputs are not permitted", "block_binding_refused"],
    ["max_tokens: Field required", "other"],
  ])("is not %s", (pasted, kind) => expect(explainApiError(pasted).kind).toBe(kind));

  test("a damaged signature is rejected too, and drop_block is not offered", async () => {
    const agent = new Agent().turn().edit((b) => (b.messages[1].content[0].signature += "x"));
    const { report } = await judge(agent.fail(`${FIRST}: Invalid \`signature\` in \`thinking\` block`));
    expect(report.requests[1].blocks).toEqual([{ path: FIRST, verdict: "bad_signature", reported: "rejected" }]);
    expect(report.findings[0].fix?.rescue).toContain("drop_block does not help");
  });
});

test.each([
  ["enforced_by_default", (agent) => agent.edit(changeDate).fail(bound(FIRST))],
  ["not_enforced_by_default", (agent) => agent.edit(changeDate).turn(reporting(flagged(FIRST)))],
  [
    "mixed",
    (agent) =>
      agent
        .edit(changeDate)
        .fail(bound(FIRST))
        .turn(reporting(flagged(FIRST))),
  ],
  ["unknown", (agent) => agent.turn(reporting())],
])("the account is %s", async (enforcement, play) => {
  expect((await judge(play(new Agent({ thinking: ADAPTIVE }).turn()))).report.account.enforcement).toBe(enforcement);
});
