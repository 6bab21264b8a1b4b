import Anthropic from "@anthropic-ai/sdk";

/** An agent on the real SDK, for `prefixscope test` to run. Its arguments are its habits. */

const has = (habit) => process.argv.includes(habit);
const client = new Anthropic();
const stored = [
  { type: "thinking", thinking: "", signature: "from-another-run" },
  { type: "text", text: "Hello." },
];
const messages = has("resume")
  ? [
      { role: "user", content: "Hi." },
      { role: "assistant", content: stored },
    ]
  : [];
const tools = ["search", "erase"].map((name) => ({
  name,
  input_schema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
}));

const startedOn = new Date().toDateString();

async function ask(number, round = 1) {
  if (has("limit") && round > 6) throw new Error("Too many steps.");
  if (has("window") && messages.length > 40) messages.splice(1, 2);
  const body = {
    model: has("older") ? "claude-sonnet-4-5" : "claude-fable-5-1",
    system: has("edit") ? `Question ${number}.` : has("frozen") ? `Today is ${startedOn}.` : "Be brief.",
    tools,
    messages,
  };
  if (has("count")) await client.messages.countTokens(body);
  const turn = { ...body, max_tokens: 1000, cache_control: { type: "ephemeral" } };
  const reply = await (has("stream") ? client.messages.stream(turn).finalMessage() : client.messages.create(turn));
  messages.push({ role: "assistant", content: reply.content.filter(({ thinking }) => !has("strip") || thinking !== "") });
  const calls = reply.content.filter(({ type }) => type === "tool_use");
  for (const { name, input } of calls) console.log(`ran ${name} with a ${typeof input.query}`);
  if (calls.length === 0) return;
  messages.push({ role: "user", content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "Done." })) });
  await ask(number, round + 1);
}

for (const number of has("once") ? [1] : [1, 2, 3]) {
  messages.push({ role: "user", content: "Go on." });
  await ask(number).catch((error) => {
    if (!has("swallow")) throw error;
  });
}
if (has("fail")) process.exitCode = 3;
