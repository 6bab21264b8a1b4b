import { expect, test } from "vitest";
import { assessRequests } from "@/lib/engine";
import { ADAPTIVE, Agent, bound, changeDate, DROP_BLOCK, dropped, flagged } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

/** One block, sent back once: what befell it, against what the API answered. */

const FIRST = "messages.1.content.0";
const ERROR = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "error" } };

const EVENTS = {
  nothing: () => {},
  edit: (agent) => agent.edit(changeDate),
  damage: (agent) => (agent.messages[1].content[0].signature += "x"),
  switch: (agent) => (agent.body.model = "claude-opus-5-5"),
  "late log": (agent) => agent.log.records.shift(),
};
const listing =
  (...entries) =>
  (agent) =>
    agent.turn({ input_transformations: entries });
const ANSWERS = {
  "200": (agent) => agent.turn(),
  none: (agent) => agent.send(undefined),
  "529": (agent) => agent.fail("Overloaded", 529),
  "400": (agent) => agent.fail(bound(FIRST)),
  "400 wordless": (agent) => agent.send({ status: 400 }),
  "400 invalid": (agent) => agent.fail(`${FIRST}: Invalid \`signature\` in \`thinking\` block`),
  "400 missing": (agent) => agent.fail(`${FIRST}.thinking.signature: Field required`),
  "400 other": (agent) => agent.fail(`${FIRST}: \`thinking\` blocks in the latest assistant message cannot be modified.`),
  "[]": listing(),
  flag: listing(flagged(FIRST)),
  prefix: listing(dropped(FIRST)),
  model: listing(dropped(FIRST, "model_binding_mismatch")),
  account: listing(dropped(FIRST, "organization_binding_mismatch")),
  novel: listing(dropped(FIRST, "moon_phase_mismatch")),
  "prefix, account": listing(dropped(FIRST), dropped(FIRST, "organization_binding_mismatch")),
  "account, prefix": listing(dropped(FIRST, "organization_binding_mismatch"), dropped(FIRST)),
};
const MODES = {
  drop: { thinking: DROP_BLOCK },
  unset: { thinking: ADAPTIVE },
  error: { thinking: ERROR },
  strict: { thinking: ADAPTIVE, model: "claude-fable-5-2" },
  unlisted: { thinking: ADAPTIVE, model: "claude-lyric-9" },
  unchecked: { thinking: ADAPTIVE, model: "claude-opus-5" },
};

const TABLE = `
  mode      | event    | answer          | fate     | agrees | request        | cause             | says
  drop      | nothing  | 200             | kept     | -      | healthy        | -                 |
  drop      | nothing  | []              | kept     | yes    | healthy        | -                 |
  drop      | nothing  | prefix          | dropped  | no     | broken         | unexplained       | The API dropped it from 1 request
  drop      | nothing  | model           | dropped  | no     | reasoning_lost | model_switch      | The API dropped it from 1 request
  drop      | nothing  | account         | dropped  | -      | reasoning_lost | account_mismatch  | The API dropped it from 1 request
  drop      | nothing  | prefix, account | dropped  | -      | reasoning_lost | account_mismatch  | The API dropped it from 1 request
  drop      | nothing  | account, prefix | dropped  | -      | reasoning_lost | account_mismatch  | The API dropped it from 1 request
  drop      | nothing  | novel           | dropped  | -      | unknown        | -                 |
  drop      | nothing  | 400 missing     | rejected | no     | broken         | signature_damaged | rejected 1 request
  drop      | nothing  | 400 other       | rejected | -      | broken         | request_refused   | The API refused 1
  drop      | edit     | 200             | dropped  | -      | broken         | system_changed    | We predict
  drop      | edit     | prefix          | dropped  | yes    | broken         | system_changed    | The API dropped it from 1 request
  drop      | edit     | []              | kept     | no     | broken         | system_changed    | look downstream
  unset     | edit     | 200             | flagged  | -      | broken         | system_changed    | The API let that pass
  unset     | edit     | flag            | flagged  | yes    | broken         | system_changed    | let it through
  unset     | edit     | 400             | rejected | yes    | broken         | system_changed    | rejected 1 request
  unset     | edit     | 529             | rejected | -      | broken         | system_changed    | means a 400 on 1 request
  unset     | edit     | 400 wordless    | rejected | -      | broken         | system_changed    | fits the error on 1 request
  unset     | edit     | none            | dropped  | -      | broken         | system_changed    | We predict
  error     | edit     | none            | rejected | -      | broken         | system_changed    | means a 400 on 1 request
  error     | edit     | 200             | unknown  | no     | broken         | system_changed    | look downstream
  strict    | edit     | 200             | unknown  | no     | broken         | system_changed    | look downstream
  unlisted  | edit     | 200             | flagged  | -      | broken         | system_changed    | The API let that pass
  unchecked | edit     | 200             | kept     | -      | at_risk        | system_changed    | will break on migration
  unchecked | nothing  | []              | kept     | -      | healthy        | -                 |
  drop      | damage   | 400 invalid     | rejected | yes    | broken         | signature_damaged | rejected 1 request
  drop      | damage   | none            | rejected | -      | broken         | signature_damaged | means a 400
  drop      | damage   | 200             | unknown  | no     | broken         | signature_damaged | look downstream
  drop      | damage   | []              | kept     | no     | broken         | signature_damaged | look downstream
  drop      | switch   | 200             | dropped  | -      | reasoning_lost | model_switch      | We predict
  drop      | switch   | model           | dropped  | yes    | reasoning_lost | model_switch      | The API dropped it from 1 request
  drop      | switch   | []              | kept     | no     | reasoning_lost | model_switch      | look downstream
  drop      | late log | 200             | unknown  | -      | unknown        | -                 |
  drop      | late log | []              | kept     | -      | unknown        | -                 |
  drop      | late log | prefix          | dropped  | -      | broken         | unexplained       | The API dropped it from 1 request`;
const [, ...ROWS] = TABLE.trim()
  .split("\n")
  .map((row) => row.split("|").map((cell) => cell.trim()));

test.each(ROWS)("%s mode, %s, answer %s: %s", async (mode, event, answer, fate, agrees, status, cause, says) => {
  const agent = new Agent(MODES[mode]).turn();
  EVENTS[event](agent);
  ANSWERS[answer](agent);
  const { view, examination, findings } = await judge(agent);
  const { agreed, disagreed } = view.agreement;
  expect({
    fate: view.blocks[0].runs[0].fate,
    agrees: agreed ? "yes" : disagreed ? "no" : "-",
    status: assessRequests(examination).at(-1),
  }).toEqual({ fate, agrees, status });
  expect(findings).toMatchObject(cause === "-" ? [] : [{ cause, occurrences: 1, message: expect.stringContaining(says) }]);
});

test.each([
  ["unexplained", (agent) => agent.fail(bound("messages.9.content.0"))],
  ["unexplained", listing(dropped("messages.9.content.0"))],
  ["signature_damaged", (agent) => agent.fail("messages.9.content.0: Invalid `signature` in `thinking` block")],
  ["signature_damaged", (agent) => agent.fail("messages.9.content.0.thinking.signature: Field required")],
])("a failure at a block that the logged request lacks is %s", async (cause, answer) => {
  const { findings, report } = await judge(answer(new Agent().turn()));
  expect(findings).toMatchObject([{ cause, blocksLost: 0, message: expect.stringContaining("named no block") }]);
  expect(report.status).toBe("broken");
});

test("such a failure adds nothing to an edit that the log shows", async () => {
  const refusal = bound("messages.9.content.0");
  expect((await judge(new Agent().turn().edit(changeDate).fail(refusal))).causes).toEqual(["system_changed"]);
});

test("a request that leaves thinking out has lost reasoning, and one that got the 400 is broken", async () => {
  const { examination } = await judge(new Agent().turn().fail(bound("messages.9.content.0")).strip(1).turn());
  expect(assessRequests(examination)).toEqual(["untested", "broken", "reasoning_lost"]);
});

test("under a target, a loss counts as paid only where the logged request had it too", async () => {
  const paid = async (thinking) => {
    const { cost } = (await judge(new Agent({ thinking }).turn().edit(changeDate).turn(), "claude-fable-5-2")).report;
    return [cost.extraOutputTokens > 0, cost.extraOutputTokensIfEnforced > 0];
  };
  expect([await paid(DROP_BLOCK), await paid(ADAPTIVE)]).toEqual([
    [true, false],
    [false, true],
  ]);
});
