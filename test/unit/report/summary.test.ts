import { expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { buildDigest } from "@/lib/report/share/digest";
import { formatMarkdown } from "@/lib/report/share/markdown";
import { chooseSignLevel } from "@/lib/view/diff-sides";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

async function digest(agent: Agent | string, target?: string) {
  const { view, examination } = await judge(agent, target);
  return buildDigest(async (query) => (query.kind === "view" ? view : answerQuery(examination, query)), "full");
}
const summary = async (agent: Agent | string, target?: string) => formatMarkdown(await digest(agent, target));

test("a log of requests only has an unknown cost, not a measured 0", async () => {
  const agent = new Agent().turns(2).edit(changeDate).turn();
  for (const record of agent.log.records) delete record.response;
  const markdown = await summary(agent);
  expect(markdown).toContain("The cost is unknown");
  expect(markdown).not.toMatch(/measured|\| 0 \|/);
});

test("a cost that lacks some turns says so", async () => {
  expect(await summary(new Agent().turn().turn({ usage: undefined }))).toContain("no token counts for 1 turn");
});

test("a summary for a target says that it is a prediction", async () => {
  const markdown = await summary(new Agent({ model: "claude-opus-5" }).turns(2), "claude-fable-5-1");
  expect(markdown).toMatch(/A prediction: .* as if claude-fable-5-1.*the target would bill/s);
});

test("a carriage return is spelled, never sent as it is or as a replacement character", async () => {
  const agent = new Agent({ system: [text("One\r\nTwo")] })
    .turn()
    .edit((body) => Object.assign(body.system[0], { text: "One\nTwo" }));
  const markdown = await summary(agent.turn());
  expect(markdown).toContain("- One‹U+000D›↵");
  expect(markdown).not.toMatch(/[\r\uFFFD]/);
});

test.each([1, 2])("each of %i added tools is named in full in the diff, wherever its name stands", async (count) => {
  const names = ["first", "second"].slice(0, count).map((end) => `mcp__${"long_server_".repeat(9)}_${end}`);
  const tools = names.map((name) => ({
    description: "Does things. ".repeat(40),
    name,
    input_schema: { title: "x ".repeat(90) },
  }));
  const added = await digest(
    new Agent()
      .turn()
      .edit((body) => body.tools.push(...tools))
      .turn(),
  );
  const diffs = formatMarkdown(added)
    .match(/```diff.*?```/gs)
    .join();
  for (const name of names) expect(diffs).toContain(name);
  if (count === 1) expect(added.view.findings[0].label).toContain(names[0]);
  const [change] = added.changes[0].changes;
  expect(new Set(change.segments.map((segment) => chooseSignLevel(change, segment)))).toEqual(new Set(["hidden"]));
});

test("a changed tool is named in full too", async () => {
  const name = `mcp__${"long_server_".repeat(9)}_last`;
  const agent = new Agent({ tools: [{ name, description: "Reads.", input_schema: {} }] }).turn();
  const markdown = await summary(agent.edit((body) => Object.assign(body.tools[0], { description: "Writes." })).turn());
  expect(markdown.match(/```diff.*?```/s)[0]).toContain(name);
});
