import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { expect, test } from "vitest";
import { z } from "zod";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { generateSample } from "@/lib/simulator/schema-sample";
import { StandIn } from "@/lib/simulator/stand-in";
import { tool } from "@/test/support/conversation";
import { SimulatedClient } from "@/test/support/simulated-client";

const shapeOf = ({ content }) => content.map(({ type, thinking }) => (thinking === "" ? "empty" : type)).join(" ");
const callsIn = (replies) => replies.flatMap(({ content }) => content.filter(({ type }) => type === "tool_use"));
const namesIn = (replies) => [...new Set(callsIn(replies).map(({ name }) => name))].sort();

test("three turns have every shape, and it counts them once they have come back", () => {
  const client = new SimulatedClient();
  client.body.thinking = { type: "adaptive", display: "summarized" };
  expect(client.turns(3).map(shapeOf)).toEqual([
    "empty text tool_use tool_use",
    "thinking text thinking tool_use",
    "redacted_thinking thinking tool_use",
  ]);
  expect(client.model.coverage.unreplayedTraits).toEqual(["redacted thinking"]);
  client.turns();
  expect(client.model.coverage.unreplayedTraits).toEqual([]);
});

test.each([
  ["fable-5-1", undefined, "empty text empty tool_use"],
  ["fable-5-1", { display: "omitted" }, "empty text empty tool_use"],
  ["fable-5-1", { display: "summarized" }, "thinking text thinking tool_use"],
  ["fable-5-1", { type: "adaptive", display: "updates" }, "empty text thinking tool_use"],
  ["opus-4-7", { type: "adaptive" }, "empty text empty tool_use"],
  ["sonnet-4-6", { type: "adaptive" }, "thinking text thinking tool_use"],
  ["haiku-4-5", { type: "enabled", budget_tokens: 1024 }, "thinking text thinking tool_use"],
])("%s with the thinking setting %j replies with: %s", (name, thinking, shape) => {
  const client = new SimulatedClient();
  Object.assign(client.body, { model: `claude-${name}`, max_tokens: 2000, thinking });
  expect(shapeOf(client.turns(2)[1])).toBe(shape);
});

test("the seed decides what is said, and no two runs share a signature", () => {
  const run = (seed) => JSON.stringify(new SimulatedClient({ seed }).turns(12).map(({ content }) => content));
  const said = (json) => json.replace(/"(id|signature|data)":"[^"]*"/g, "");
  const [first, again, other] = ["1", "1", "2"].map(run);
  expect(said(again)).toBe(said(first));
  expect(said(other)).not.toBe(said(first));
  expect(first.match(/"signature":"[^"]*"/g).filter((signature) => again.includes(signature))).toEqual([]);
});

test.each([
  [[], []],
  [["search"], ["search"]],
  [
    ["search", "erase", "absent"],
    ["erase", "search"],
  ],
])("with %j named, it calls %j", (calls, called) => {
  expect(namesIn(new SimulatedClient({ calls }).turns(12))).toEqual(called);
});

test("it calls no tool that was not named, even where the request forces one", () => {
  const reply = new SimulatedClient().send({ model: "claude-haiku-4-5", tool_choice: { type: "tool", name: "erase" } }).body;
  expect(shapeOf(reply)).toBe("text");
});

test("it follows tool_choice, withdrawals and additions", () => {
  const client = new SimulatedClient({ calls: ["search", "plot"], steps: 99 });
  expect(callsIn([client.send({ tool_choice: { type: "none" } }).body])).toEqual([]);
  expect(callsIn([client.send({ tool_choice: { type: "auto", disable_parallel_tool_use: true } }).body])).toHaveLength(1);
  const content = [
    { type: "tool_removal", tool: { type: "tool_reference", name: "search" } },
    { type: "tool_addition", tool: { type: "tool_definition", definition: tool("plot") } },
  ];
  client.body.messages.push({ role: "system", content });
  expect(namesIn(client.turns(3))).toEqual(["plot"]);
});

test("it answers after the given steps, also to an agent that trims or replaces its history", () => {
  const reasons = (shorten) => {
    const client = new SimulatedClient({ steps: 2 });
    client.body.model = "claude-opus-5";
    return Array.from({ length: 21 }, () => {
      const [reply] = client.turns();
      shorten(client.body.messages);
      return reply.stop_reason;
    });
  };
  expect(reasons(() => {}).indexOf("end_turn")).toBe(2);
  expect(reasons((messages) => messages.splice(1, messages.length - 3)).indexOf("end_turn")).toBe(2);
  expect(reasons((messages) => messages.splice(1)).indexOf("end_turn")).toBe(20);
});

test("every reply is as long as fill asks", () => {
  for (const { usage } of new SimulatedClient({ fill: 5000 }).turns(8)) expect(usage.output_tokens).toBeGreaterThan(5000);
});

const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree);
  },
});
const Input = z.strictObject({
  email: z.email(),
  code: z.string().regex(/^[A-Z]{3}-\d{4}$/),
  count: z.int(),
  below: z.int().max(-3),
  share: z.number().gt(0).lt(1),
  step: z.number().multipleOf(5).min(7),
  words: z.array(z.string()),
  choice: z.union([z.literal(3), z.enum(["a", "b"])]),
  pair: z.tuple([z.string(), z.boolean()]),
  tree: Tree,
  force: z.boolean().optional(),
});

test("input fits its schema, is small, and has nothing optional", () => {
  for (let seed = 0; seed < 50; seed++) {
    const input = Input.parse(generateSample(z.toJSONSchema(Input), seed));
    expect(input.count).toBeGreaterThan(0);
    expect(input.count).toBeLessThan(10);
    expect(input.words[0]).toMatch(/./);
    expect(input).not.toHaveProperty("force");
  }
});

const Leaf = z.object({ size: z.int().min(100).max(105) }).meta({ id: "Leaf" });
const BOUNDED = {
  "a range": z.int().min(100).max(105).describe("A {size}, in: bytes"),
  "exclusive bounds": z.number().gt(0.001).lt(0.002),
  "a multiple": z.int().multipleOf(7).gt(7).lt(21),
  cents: z.number().multipleOf(0.01).min(0.5).max(0.9),
  "a length": z.string().min(200).max(201),
  "a pattern that looks like two keywords": z.string().regex(/^\d{3}, x: \w$/),
  "a pattern with a length": z
    .string()
    .regex(/^id-[a-z]+$/)
    .length(30),
  "a format with a pattern": z.uuidv7(),
  "a time": z.iso.datetime(),
  "a count of shared definitions": z.array(Leaf).length(12),
  "a nullable number": z.int().min(50).nullable(),
  "an enum of numbers": z.literal([12, 40]),
  "an example that breaks the bound": z
    .int()
    .min(50)
    .meta({ examples: [3] }),
};

test.each(Object.entries(BOUNDED))("a value keeps %s, also when the SDK has moved it into the description", (_, value) => {
  const Output = z.object({ value });
  for (let seed = 0; seed < 1000; seed += 100) {
    expect(Output.safeParse(generateSample(z.toJSONSchema(Output), seed)).error).toBeUndefined();
    expect(Output.safeParse(generateSample(zodOutputFormat(Output).schema, seed)).error).toBeUndefined();
  }
});

test("an optional field that no value can fill is left out", () => {
  const impossible = { type: "string", pattern: "(", minLength: 5, maxLength: 2 };
  expect(generateSample({ type: "object", properties: { impossible } }, 1)).toEqual({});
});

test("structured output is one JSON value of its schema, on every turn", () => {
  const client = new SimulatedClient({ calls: [] });
  client.body.output_config = { format: { type: "json_schema", schema: z.toJSONSchema(Input) } };
  for (const { content } of client.turns(12)) {
    const texts = content.filter(({ type }) => type === "text");
    expect(texts.map(({ text }) => Input.safeParse(JSON.parse(text)).success)).toEqual([true]);
  }
});

test("a schema that points elsewhere is refused, and not fetched", () => {
  const tools = [{ name: "search", input_schema: { $ref: "http://127.0.0.1:1/schema.json" } }];
  expect(new SimulatedClient().send({ tools }).body.error.message).toContain("the schema of the tool search");
});

test.each([
  ["an older model", null, ["sonnet-4-5"], ["fable-5-1"]],
  ["an unknown name", null, ["next"], ["fable-5-1"]],
  ["a side call to Haiku", null, ["haiku-4-5", "opus-5"], ["haiku-4-5", "fable-5-1"]],
  ["a switch away from a checking model", null, ["opus-5-5", "opus-5"], ["opus-5-5", "opus-5"]],
  ["a target", "claude-opus-5-5", ["fable-5-1", "haiku-4-5"], ["opus-5-5", "opus-5-5"]],
])("who answers: %s", (_, target, asked, answering) => {
  const standIn = new StandIn(BUILT_IN_MODELS, target);
  const models = asked.map((name) => standIn.applyTo({ model: `claude-${name}`, messages: [{}] }).model);
  expect(models).toEqual(answering.map((name) => `claude-${name}`));
});
