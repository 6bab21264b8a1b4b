import { expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { buildOutline, listEditsBetween } from "@/lib/view/timeline/outline";
import { Agent, changeDate } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

async function compared(agent: Agent, fromIndex: number, toIndex: number) {
  const { changes } = answerQuery((await judge(agent)).examination, { kind: "compare", fromIndex, toIndex });
  return changes.map(({ kind, path, cause }) => `${cause} ${kind} ${path}`);
}

const firstBlock = (fields: object) => (body) => Object.assign(body.messages[1].content[0], fields);

test.each([
  ["left out", (agent: Agent) => agent.strip(3), "thinking_stripped removed messages.3.content.0"],
  ["of the last reply left out", (agent: Agent) => agent.strip(5), "thinking_stripped removed messages.5.content.0"],
  [
    "with another signature",
    (agent: Agent) => agent.edit(firstBlock({ signature: "c2ln" })),
    "signature_damaged changed messages.1.content.0",
  ],
  [
    "with other words",
    (agent: Agent) => agent.edit(firstBlock({ thinking: "New" })),
    "thinking_text_edited changed messages.1.content.0.thinking",
  ],
  [
    "moved in its turn",
    (agent: Agent) => agent.edit((body) => body.messages[1].content.reverse()),
    "reply_reshaped moved messages.1.content.1",
  ],
])("two requests differ by a thinking block %s", async (_, edit, change) => {
  const agent = edit(new Agent().turns(3)).turns(2);
  expect(await compared(agent, 2, 3)).toEqual([change]);
  expect(await compared(agent, 3, 4)).toEqual([]);
});

test("a block that is put back is a change, and none against a request that had it", async () => {
  const agent = new Agent().turns(3);
  const original = structuredClone(agent.messages[3]);
  agent
    .strip(3)
    .turn()
    .edit((body) => body.messages.splice(3, 1, original))
    .turn();
  expect(await compared(agent, 3, 4)).toEqual(["thinking_restored added messages.3.content.0"]);
  expect(await compared(agent, 2, 4)).toEqual([]);
});

test("the edits between two requests are those after the one and up to the other", async () => {
  const { view } = await judge(new Agent().turn().edit(changeDate).turns(2).edit(changeDate).turn());
  const outline = buildOutline(view);
  expect([listEditsBetween(outline, 0, 3), listEditsBetween(outline, 1, 3), listEditsBetween(outline, 1, 2)]).toEqual([
    [0, 1],
    [1],
    [],
  ]);
});
