import { Agent, text } from "@/test/support/conversation";
import { bothSides } from "@/test/support/gateway";
import type { Catalogue, Edit } from "./example";

const edited =
  (change: Edit, body = {}) =>
  () =>
    new Agent(body).turns(2).edit(change).turn();
const cacheOnly = (what: string, path: string, change: Edit) => ({ label: `${what} changed`, path, play: edited(change) });

const attribution = (hash: string) => text(`x-anthropic-billing-header: cch=${hash};`);
const attributed = (url: string) => () => {
  const agent = Object.assign(new Agent({ system: [attribution("aaaaa"), text("Be brief.")] }), { request: { url } });
  return agent
    .turn()
    .edit((b) => (b.system[0] = attribution("bbbbb")))
    .turn();
};

const linking = {
  messages: [{ role: "user", content: [{ type: "image", source: { type: "url", url: "https://example.com/a.png" } }] }],
};
const relink = (b) => (b.messages[0].content[0].source.url += "?signed=2");

const throughGateway = (change: Edit) => () => {
  const agent = new Agent().turns(2);
  agent.log.records = Object.values(bothSides(agent, change)).flat();
  return agent;
};

const signing =
  (signature: string, model = "claude-fable-5-1") =>
  () =>
    Object.assign(new Agent({ model }), { thinking: () => ({ type: "thinking", thinking: "", signature }) }).turns(3);

export const NOTES: Catalogue = {
  cache_only: {
    finds: [
      cacheOnly("The order of the tools, or of keys in a schema,", "tools", (b) => b.tools.reverse()),
      cacheOnly("The order of keys in a tool call's input", "messages.1.content.1.input", ({ messages: { 1: reply } }) => {
        reply.content[1].input = { lines: 40, ...reply.content[1].input };
      }),
      cacheOnly("The tool_choice parameter", "tool_choice", (b) => (b.tool_choice = { type: "none" })),
      cacheOnly("The speed parameter", "speed", (b) => (b.speed = "fast")),
      {
        label: "The thinking parameter changed",
        path: "thinking",
        play: edited((b) => (b.thinking = { type: "between_tools" }), { model: "claude-sonnet-5-5" }),
      },
    ],
    passes: {
      "a parameter that the cache ignores": edited((b) => (b.max_tokens = 8000)),
      "a default that is spelled out": edited((b) => (b.tool_choice = { type: "auto" })),
      "another answer to a mismatch, while the cache holds": edited((b) => delete b.thinking.block_binding),
      "a tool that is removed": edited((b) => b.tools.pop()),
    },
  },
  media_url_changed: {
    finds: [{ label: "An image or document URL changed", path: "messages.0.content.0", play: edited(relink, linking) }],
    passes: { "the same URL": edited(() => {}, linking) },
  },
  attribution_block: {
    finds: [
      {
        label: "The attribution block in the system prompt changed",
        path: "system.0",
        play: attributed("https://gateway.example.com/v1/messages"),
      },
    ],
    passes: { "Anthropic's own endpoint": attributed("https://api.anthropic.com/v1/messages") },
  },
  thinking_text_edited: {
    finds: [
      {
        label: "Thinking text was edited",
        path: "messages.1.content.0.thinking",
        play: edited((b) => (b.messages[1].content[0].thinking = "Other words.")),
      },
    ],
    passes: { "text that a logger masked": edited((b) => (b.messages[1].content[0].thinking = "[REDACTED]")) },
  },
  signature_unusable: {
    finds: [
      {
        label: "Different thinking blocks have the same signature",
        path: "messages.1.content.0",
        play: signing("test-signature"),
      },
      {
        label: "This model leaves its signatures empty",
        path: "messages.1.content.0",
        also: ["model_unconfirmed"],
        play: signing("", "glm-5"),
      },
    ],
    passes: { "signatures of their own": () => new Agent().turns(3), "an empty signature on Claude": signing("") },
  },
  gateway_changed: {
    finds: [
      {
        label: "A gateway changed the system prompt in 2 calls",
        path: null,
        play: throughGateway((body) => body.system.push(text("Company policy applies."))),
      },
    ],
    passes: { "a gateway that passes all on": throughGateway(() => {}) },
  },
  model_unconfirmed: {
    finds: [
      {
        label: "The model claude-lyric-9 is not in the model table",
        path: "model",
        says: "no price",
        play: () => new Agent({ model: "claude-lyric-9" }).turn(),
      },
      {
        label: "A rule for claude-opus-5-6 is not confirmed",
        path: "model",
        says: "Which other models' thinking",
        play: () => new Agent({ model: "claude-opus-5-6" }).turn(),
      },
    ],
    passes: { "a documented model": () => new Agent().turn() },
  },
};
