import { expect, test } from "vitest";
import { LogParts, parseAllowance } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import { surveyLog } from "@/lib/report/survey";
import { Agent, changeDate, image, text, tool } from "@/test/support/conversation";
import { read } from "@/test/support/read";
import { EXAMPLES } from "../causes/examples";

async function judgeAllowing(agent: Agent, ...allow: string[]) {
  const log = await read(String(agent.log));
  const parts = new LogParts(log, { models, limits: readLimitsFromEnv({}) });
  const { report, assessHealth } = surveyLog(log, parts, {
    target: null,
    blocks: false,
    gate: { failOn: "break", allow: allow.map(parseAllowance) },
  });
  return { findings: report.findings, status: assessHealth({ excuseAllowed: true }).status };
}

const DATE = "system_changed:date";
const editSystem = (from: string | RegExp, to: string) => (body) => {
  body.system[0].text = body.system[0].text.replace(from, to);
};

test("a kind excuses that kind alone, and a cause excuses all its kinds", async () => {
  const agent = new Agent().turns(2).edit(changeDate).turn().edit(changeDate).turn();
  expect(await judgeAllowing(agent, DATE)).toMatchObject({ status: "healthy", findings: [{ allowed: true }] });
  expect(await judgeAllowing(agent, "system_changed")).toMatchObject({ status: "healthy" });
  expect(await judgeAllowing(agent, "system_changed:clock")).toMatchObject({ status: "broken", findings: [{ allowed: false }] });
  expect(await judgeAllowing(agent, "first_message_changed:date")).toMatchObject({ status: "broken" });
});

const OTHER_EDITS = {
  "a reworded line": editSystem("coding", "careful"),
  "a new line": editSystem(/^/, "Be brief.\n"),
  "a new block": (body) => body.system.push(text("Be brief.")),
  "a new tool": (body) => body.tools.push(tool("plot")),
  "a cleared result": (body) => Object.assign(body.messages[2].content[0], { content: "[cleared]" }),
  "a cut turn": (body) => body.messages.splice(1, 2),
  "a gap in the thinking": (body) => body.messages[3].content.shift(),
  "a damaged signature": (body) => Object.assign(body.messages[1].content[0], { signature: "" }),
};

test.each(Object.entries(OTHER_EDITS))("an allowed date hides no other edit: %s", async (_, edit) => {
  const together = new Agent().turns(3).edit(changeDate).edit(edit).turn();
  const later = new Agent().turns(3).edit(changeDate).turn().edit(edit).turn();
  const earlier = new Agent().turns(3).edit(edit).turn().edit(changeDate).turn();
  for (const agent of [together, later, earlier])
    expect((await judgeAllowing(agent, DATE)).status).toMatch(/broken|reasoning_lost/);
});

function withImages(): Agent {
  const agent = new Agent({
    messages: [{ role: "user", content: [image("AAAA"), text("Compare."), text("With:"), image("BBBB")] }],
  });
  return agent.turns(2);
}

function hoist(...edits: ((body) => unknown)[]): Agent {
  const agent = new Agent().turn();
  agent.messages.push({ role: "system", content: "Answer in French." });
  agent.turn().messages.splice(3, 1);
  for (const edit of [...edits, editSystem(/$/, "\nAnswer in French.")]) agent.edit(edit);
  return agent.turn();
}

test.each([
  [
    "rewrote the same value",
    () => new Agent().turns(2).edit(changeDate).turn().edit(editSystem("2026-10-06", "unknown")).turn(),
    DATE,
    "system_changed:reworded",
  ],
  [
    "was absorbed",
    () =>
      new Agent()
        .turns(3)
        .edit(OTHER_EDITS["a cleared result"])
        .turn()
        .edit(({ messages }) => Object.assign(messages[4].content[0], { content: messages[4].content[0].content.slice(0, 150) }))
        .turn(),
    "tool_result_changed:cleared",
    "tool_result_changed:shortened",
  ],
  [
    "is a second change of the request",
    () =>
      withImages()
        .edit(({ messages: [{ content }] }) => content.splice(0, 4, content[1], content[2], image("CCCC")))
        .turn(),
    "media_changed:removed",
    "media_changed:replaced",
  ],
  ["came with a hoisted message", () => hoist(changeDate), "system_changed:hoisted", "system_changed:reworded"],
])("a finding is not excused while it holds an edit that %s", async (_, play, named, other) => {
  expect(await judgeAllowing(play(), named)).toMatchObject({
    status: "broken",
    findings: [{ kind: named.split(":")[1], allowed: false, notAllowed: [other] }],
  });
  expect((await judgeAllowing(play(), named, other)).status).toBe("healthy");
});

test("the name that a finding shows excuses the example of every kind", async () => {
  for (const [cause, { finds }] of Object.entries(EXAMPLES)) {
    for (const { play, kind, label } of finds) {
      if (!kind) continue;
      const { findings } = await judgeAllowing(play(), parseAllowance(buildFingerprint(cause, kind)));
      const found = findings.find((finding) => finding.cause === cause && finding.kind === kind);
      expect.soft([found?.allowed, found?.notAllowed], label).toEqual([true, undefined]);
    }
  }
});

test.each([
  ["system_changed:day", /^The kinds of system_changed are hoisted, .*date, clock/],
  ["system_changed:", /^The kinds of system_changed/],
  ["system_changed:date:x", /^The kinds of system_changed/],
  ["prefill:date", /^prefill has no kinds/],
  ["date", /^The causes are system_changed, /],
])("%s is refused, with the names to choose from", (allowance, message) => {
  expect(() => parseAllowance(allowance)).toThrow(message);
});
