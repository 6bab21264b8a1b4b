import { describe, expect, test } from "vitest";
import { repairRequestAt } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { limitView } from "@/lib/report/share/limited-view";
import { listBreaks } from "@/lib/view/timeline/breaks";
import { buildOutline } from "@/lib/view/timeline/outline";
import { ADAPTIVE, Agent, bound, changeDate, DROP_BLOCK, dropped, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import { EXAMPLES } from "../causes/examples";

const FIRST = bound("messages.1.content.0");
const clearResult = (body) => Object.assign(body.messages[4].content[0], { content: "[cleared]" });
const enforce = (body) => Object.assign(body, { thinking: ADAPTIVE });
const oldDropThenDate = () => new Agent().turns(3).edit(clearResult).turns(3).edit(enforce).edit(changeDate);

describe("a session that is stuck", () => {
  test("leads with that and with the edit that the API named, and counts the blocks", async () => {
    const { view } = await judge(oldDropThenDate().fail(FIRST));
    expect(view.findings.map(({ cause, stuck }) => [cause, stuck])).toEqual([
      ["system_changed", true],
      ["tool_result_changed", false],
    ]);
    expect(view.headline[0]).toMatch(
      /^The session is stuck on a 400\. The date .* turn 7\. As a result, 6 thinking blocks no longer match/,
    );
  });

  test.each([
    [
      "it got going again",
      () =>
        oldDropThenDate()
          .fail(FIRST)
          .edit((body) => Object.assign(body, { thinking: DROP_BLOCK }))
          .turn(),
    ],
    [
      "its last request has no logged answer",
      () => {
        const agent = oldDropThenDate();
        agent.send(undefined);
        return agent;
      },
    ],
    ["the 400 is about something else", () => new Agent().turns(3).edit(clearResult).turn().fail("prompt is too long")],
  ])("is not called so where %s", async (_, play) => {
    const { view } = await judge(play());
    expect(view.headline[0]).toMatch(/^An old tool result/);
  });

  test("over a setting leads with that setting", async () => {
    const agent = new Agent()
      .turns(3)
      .edit(clearResult)
      .turn()
      .edit((body) => Object.assign(body, { temperature: 0.2 }));
    const { view } = await judge(agent.fail("`temperature` is deprecated for this model."));
    expect(view.findings[0]).toMatchObject({ cause: "sampling_parameters", stuck: true });
  });

  test("stays so, with its repaired request, when the same body then meets an overload", async () => {
    const agent = new Agent({ thinking: ADAPTIVE }).turns(3).fail(bound("messages.3.content.0")).fail("Overloaded", 529);
    const { view, examination } = await judge(agent);
    expect(view.findings[0]).toMatchObject({ stuck: true, fix: { rescue: expect.stringContaining("repaired request") } });
    const offered = view.conversations[0].repairRequestIndex;
    expect(repairRequestAt(examination, offered).removedPaths).toEqual(["messages.3.content.0", "messages.5.content.0"]);
  });

  test("is not known to be so when a mended body meets the overload", async () => {
    const agent = new Agent({ thinking: ADAPTIVE }).turns(3).edit(changeDate).fail(FIRST).strip(1, 3, 5).fail("Overloaded", 529);
    const { view } = await judge(agent);
    expect(view.findings.some(({ stuck }) => stuck)).toBe(false);
    expect(view.conversations[0].repairRequestIndex).toBeUndefined();
  });

  test("in a thread is not told to send a repaired request, as there is none", async () => {
    const agent = new Agent({ thinking: ADAPTIVE }).turns(2).edit(changeDate);
    const id = agent.log.records.at(-1).response.body.id;
    agent.body = { ...agent.body, thread: { type: "continue", previous_message_id: id }, messages: agent.messages.slice(-1) };
    const { view } = await judge(agent.fail(FIRST));
    expect(view.conversations[0].repairRequestIndex).toBeUndefined();
    expect(view.findings[0].fix.rescue).toContain("send the whole history");
  });
});

test("with subagents the headline says whose turn it means, by title only at the full level", async () => {
  const main = new Agent().turns(4);
  new Agent({ messages: [{ role: "user", content: [text("Search the docs")] }] }, main.log).turns(2).edit(changeDate).turn();
  const { view } = await judge(main);
  expect(view.headline[0]).toMatch(/^In conversation 2 of 2 \(“Search the docs”\): The date .* at turn 3/);
  expect(limitView(view, "edits", BUILT_IN_MODELS).headline[0]).toMatch(/^In conversation 2 of 2: The date/);
});

test("an edit that is rejected, sent again and then let through is one break", async () => {
  const agent = new Agent({ thinking: ADAPTIVE }).turns(2).edit(changeDate).fail(FIRST).fail(FIRST);
  const { view } = await judge(agent.edit((body) => Object.assign(body, { thinking: DROP_BLOCK })).turns(2));
  expect(listBreaks(buildOutline(view))).toHaveLength(1);
});

test("the headline says where its cost is only a part", async () => {
  const usage = (read: number, written: number) => ({
    usage: { output_tokens: 100, cache_read_input_tokens: read, cache_creation_input_tokens: written },
  });
  const agent = new Agent()
    .turn(usage(0, 1000))
    .turn(usage(0, 1200))
    .edit(changeDate)
    .turn(usage(0, 1400))
    .turn({ usage: undefined });
  const [, cost] = (await judge(agent)).view.headline;
  expect(cost).toMatch(
    /1,200 tokens of cache rewrites .*, out of 2,200 rewritten for any reason, without 1 turn whose usage is not logged\.$/,
  );
  expect(cost).toContain(", measured)");
  expect((await judge(agent, "claude-fable-5-2")).view.headline[1]).toContain(" on the target)");
});

test("no sentence of a finding begins with a number right after one", async () => {
  const messages = [];
  for (const { finds } of Object.values(EXAMPLES)) {
    const examples = IS_THOROUGH ? finds : finds.slice(0, 1);
    for (const { play } of examples) messages.push(...(await judge(play())).view.findings.map(({ message }) => message));
  }
  expect(messages.length).toBeGreaterThan(IS_THOROUGH ? 100 : 40);
  expect(messages.filter((message) => /\d\. \d/.test(message))).toEqual([]);
});

test("a target marks the requests that it would refuse, and offers no repair of a prediction", async () => {
  const agent = new Agent({ model: "claude-sonnet-4-5", thinking: { type: "enabled", budget_tokens: 2000 } }).turns(2);
  const { view } = await judge(agent.edit(changeDate).turn(), "claude-fable-5-1");
  expect(view.requests.map(({ marks }) => marks)).toEqual(Array(3).fill(["would_be_refused"]));
  expect(view.conversations[0]).toMatchObject({ status: "broken", repairRequestIndex: undefined });
  expect((await judge(agent)).view.requests.flatMap(({ marks }) => marks ?? [])).toEqual([]);
});

test("a finding counts the lost blocks apart from the requests that lost them", async () => {
  const [first, second] = [1, 3].map((index) => dropped(`messages.${index}.content.0`));
  const agent = new Agent()
    .turns(2)
    .edit(changeDate)
    .turn({ input_transformations: [first, second] });
  const tellLoss = async () => (await judge(agent)).findings[0].message.replace(/^.* at turn 3\. /, "");
  expect(await tellLoss()).toBe("As a result, 2 thinking blocks were lost. The API dropped them from 1 request.");
  agent.turn({ input_transformations: [first, second] });
  expect(await tellLoss()).toBe(
    "As a result, 2 thinking blocks were lost. The API dropped one or more of them from each of 2 requests.",
  );
});
