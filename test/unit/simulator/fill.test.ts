import { expect, test } from "vitest";
import { CAUTIOUS_LOOP, TURNS_TO_FILL } from "@/lib/simulator/fill-plan";
import { text } from "@/test/support/conversation";
import { SimulatedClient } from "@/test/support/simulated-client";

const filling = (more = {}) => new SimulatedClient({ fill: 100, longestLoop: TURNS_TO_FILL, ...more });

/** Takes turns until the model answers or the agent's step limit is reached, and returns the replies. */
function ask(client: SimulatedClient, stepLimit = Infinity) {
  const replies = [];
  while (replies.length < stepLimit && replies.at(-1)?.stop_reason !== "end_turn") replies.push(...client.turns());
  return replies;
}
const countRequests = (client: SimulatedClient, questions: number) => Array.from({ length: questions }, () => ask(client).length);
const addUserText = (client: SimulatedClient) => client.body.messages.at(-1).content.push(text("And now?"));
const startOver = (client: SimulatedClient) => (client.body.messages = [{ role: "user", content: "Begin." }]);

test("the first loop passes a window of 100 messages, and later loops have the usual length", () => {
  const client = filling();
  expect(countRequests(client, 3)).toEqual([53, 4, 4]);
  expect(client.model.coverage.longestHistory.messages).toBe(121);
  expect(client.model.findShorterLoop(false)).toBeNull();
});

test("short loops pass a window of 40 messages in three questions", () => {
  const client = filling({ longestLoop: CAUTIOUS_LOOP });
  expect(countRequests(client, 3)).toEqual([8, 8, 8]);
  expect(client.model.coverage.longestHistory.messages).toBe(47);
});

test("a long loop has as much filler as a usual one, and needs no larger window before its answer", () => {
  const client = filling({ fill: 30_000 });
  const readFiller = () => ask(client).map(({ usage }) => Math.floor(usage.output_tokens / 30_000));
  expect(readFiller()).toEqual([1, 1, ...Array(50).fill(0), 2]);
  expect(client.model.coverage.longestHistory.tokens).toBeLessThan(90_000);
  expect(readFiller()).toEqual([1, 1, 1, 1]);
});

test("filler leaves room for 100 messages in the context window", () => {
  const client = filling({ fill: 30_000, calls: [] });
  client.turns(TURNS_TO_FILL);
  const { messages, tokens } = client.model.coverage.longestHistory;
  expect(messages).toBeGreaterThan(100);
  expect(tokens).toBeGreaterThan(900_000);
});

test("large tool results end the extra rounds", () => {
  const client = filling();
  client.turns(4);
  client.body.messages.at(-1).content[0].content = "x".repeat(700_000);
  expect(ask(client)).toHaveLength(1);
});

test("a suite of many conversations gets long loops in its first few, and another agent gets its own", () => {
  const client = filling();
  const lengths = Array.from({ length: 5 }, () => startOver(client) && ask(client).length);
  expect(lengths).toEqual([53, 53, 53, 13, 4]);
  client.body.tools.pop();
  startOver(client);
  expect(ask(client)).toHaveLength(53);
});

test("an agent that goes on to the next question at its step limit gets answers within that limit", () => {
  const client = filling();
  expect(ask(client, 10).at(-1).stop_reason).toBe("tool_use");
  addUserText(client);
  expect(countRequests(client, 1)).toEqual([10]);
  expect(client.model.findShorterLoop(false), "no answer has been sent back yet").toBe(8);
  expect(countRequests(client, 1)).toEqual([10]);
  expect(client.model.findShorterLoop(false)).toBeNull();
});

test("a reminder in every round is no step limit", () => {
  const client = filling();
  let requests = 1;
  for (; client.turns()[0].stop_reason === "tool_use"; requests++) addUserText(client);
  expect(requests).toBe(53);
});

test("an agent that fails at its step limit is run again within the limit, and then with usual loops", () => {
  const findNext = (longestLoop: number, stepLimit: number) => {
    const client = filling({ longestLoop });
    ask(client, stepLimit);
    return client.model.findShorterLoop(true);
  };
  expect([findNext(TURNS_TO_FILL, 12), findNext(10, 7), findNext(3, 7)]).toEqual([10, 3, null]);
});
