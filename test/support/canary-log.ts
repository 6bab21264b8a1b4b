import { clockedCalls, lateMarkedCalls } from "./cache-logs";
import { Agent, bound, dropped, text } from "./conversation";
import { jsonLines } from "./read";

/** Synthetic logs in which every string and key that the API leaves free holds the canary, with every kind of edit and two cache faults. */

export const CANARY = "zqcanary";
const c = (words: string) => `${CANARY}_${words}`;
const canaryTool = (name: string) => ({
  name: c(name),
  description: c("description"),
  input_schema: { type: "object", properties: { [c("property")]: { type: c("type") } } },
  [c("field")]: c("value"),
});

const EDITS: ((body, agent: Agent) => unknown)[] = [
  (body) => body.system.push(text(c("more"))),
  (body) => body.system.splice(0, 1, text(`${c("system")} 2026-10-06`)),
  (body) => body.tools.push(canaryTool("added")),
  (body) => body.tools.pop(),
  (body) => body.tools.reverse(),
  (body) => Object.assign(body.tools[0].input_schema.properties, { [c("property")]: { [c("key")]: 1 } }),
  (body) => Object.assign(body.messages[0].content[0], { text: c("rewritten") }),
  (body) => Object.assign(body.messages[0].content[1].source, { media_type: c("other"), data: c("bytes") }),
  (body) => Object.assign(body.messages[0].content[2].source, { url: `https://example.com/${c("moved")}` }),
  (body) => Object.assign(body.messages[0].content[3], { [c("field")]: c("changed"), type: c("kind") }),
  (body) => Object.assign(body.messages[0], { [c("own")]: c("field") }),
  (body) => Object.assign(body.messages[1].content[1].input, { [c("argument")]: c("changed") }),
  (body) => Object.assign(body.messages[1].content[0], { signature: c("damaged") }),
  (body) => Object.assign(body.messages[1].content[0], { thinking: c("reworded") }),
  (body) => Object.assign(body.messages[2].content[0], { content: c("cleared") }),
  (body) => body.messages[2].content.push(text(c("inserted"))),
  (body) => body.messages.splice(3, 0, { role: c("role"), content: c("message") }),
  (body) => body.messages.splice(3, 2),
  (body) => body.messages.splice(0, 3, { role: "user", content: c("summary") }),
  (_, agent) => agent.strip(3),
  (body) => Object.assign(body, { model: c("model"), output_config: { effort: c("effort") } }),
  (body) => Object.assign(body, { tool_choice: { type: "tool", name: c("tool") }, temperature: 1, service_tier: c("tier") }),
  (body) => Object.assign(body, { fallbacks: [{ model: c("fallback") }], thinking: { type: c("mode"), display: c("display") } }),
  (_, agent) => agent.fail(`${bound("messages.1.content.0")} ${c("hint")} first at \`messages.0.${c("path")}\``),
  (_, agent) => agent.fail(c("error"), 500),
];

export function canaryLog() {
  const records = EDITS.flatMap((edit, n) => {
    const agent = new Agent({
      system: [text(`${c("system")} 2026-10-05`)],
      tools: [canaryTool("tool"), canaryTool("second")],
      [c("parameter")]: c("value"),
      messages: [
        {
          role: "user",
          content: [
            text(c(`question ${n}`)),
            { type: "image", source: { type: "base64", media_type: c("media"), data: c("data") } },
            { type: "document", source: { type: "url", url: `https://example.com/${c("url")}` } },
            { type: c("block"), [c("field")]: c("value") },
          ],
        },
      ],
    });
    agent.record = { session: c("session") };
    agent.request = { url: `https://${CANARY}.example.com/v1/messages`, headers: { "anthropic-beta": c("beta") } };
    const turn = (step: number, more = {}) =>
      agent.turn({
        id: c(`reply ${n} ${step}`),
        content: [
          { type: "thinking", thinking: c("thought"), signature: c(`signature ${n} ${step}`) },
          { type: "tool_use", id: c(`call ${n} ${step}`), name: c("tool"), input: { [c("argument")]: c("value") } },
        ],
        ...more,
      });
    for (const step of [1, 2, 3]) turn(step);
    edit(agent.body, agent);
    turn(4, {
      stop_reason: n % 2 ? "refusal" : c("stop"),
      stop_details: { category: c("category") },
      diagnostics: { cache_miss_reason: { type: c("miss") } },
      context_management: { applied_edits: [{ type: c("edit") }] },
      usage: {
        output_tokens: 9,
        service_tier: c("tier"),
        inference_geo: c("geo"),
        iterations: [{ type: c("step"), model: c("iteration"), output_tokens: 9 }],
      },
      input_transformations: [
        dropped("messages.1.content.0", c("reason")),
        dropped(c("path")),
        { type: c("transformation"), path: "messages.3.content.0" },
      ],
    });
    agent.log.records.at(-1).response.headers = {
      "request-id": c("id"),
      "anthropic-thinking-prefix-mismatch": `${c("key")}=${c("value")}`,
    };
    return agent.log.records;
  });
  const calls = { session: c("session"), reason: c("miss") };
  return jsonLines([
    ...records,
    ...clockedCalls({ ...calls, word: c("clocked") }),
    ...lateMarkedCalls({ ...calls, word: c("late") }),
  ]);
}
