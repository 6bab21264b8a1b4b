import Anthropic from "@anthropic-ai/sdk";

/** An agent on the real SDK that asks three questions and swallows every 400. Its argument names the fault that it has. */

const [fault] = process.argv.slice(2);
const client = new Anthropic({ maxRetries: 0 });
const settings = {
  model: "claude-sonnet-4-5",
  max_tokens: 1000,
  betas: ["message-threads-2026-08-12", "inline-tools-2026-09-15"],
};
const tools = [{ name: "search", input_schema: { type: "object" } }];
const marked = { type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } };
const addition = { type: "tool_addition", tool: { type: "tool_reference", name: "plot" } };

let messages = [];
let previousId;

const continuation = () => ({
  thread: { type: "continue", previous_message_id: previousId },
  tools: undefined,
  messages: messages.slice(-1),
});

/** The fields of the faulty request that is tried before each later question. */
const FAULTS = {
  "thread-system": () => ({ ...continuation(), system: "It is Tuesday." }),
  "thread-model": () => ({ ...continuation(), model: "claude-opus-4-5" }),
  "fifth-marker": () => ({ messages: [...messages, { role: "user", content: Array(5).fill(marked) }] }),
  "no-limit": () => ({ max_tokens: null }),
  "undeclared-tool": () => ({ messages: [...messages, { role: "system", content: [addition] }] }),
};

const send = (fields) => client.beta.messages.create({ ...settings, tools, messages, thread: { type: "create" }, ...fields });

/** Keeps the questions that start within the last 14 messages. A longer tool loop leaves nothing. */
function keepWholeQuestions() {
  const recent = messages.slice(-14);
  const start = recent.findIndex(({ content }) => typeof content === "string");
  return start < 0 ? [] : recent.slice(start);
}

for (const question of ["Why?", "How?", "When?"]) {
  messages.push({ role: "user", content: question });
  if (previousId && FAULTS[fault]) await send({ thread: undefined, ...FAULTS[fault]() }).catch(() => {});
  for (;;) {
    const { id, content } = await send();
    previousId = id;
    messages.push({ role: "assistant", content });
    const results = content.flatMap(({ id }) => (id ? { type: "tool_result", tool_use_id: id, content: "Found." } : []));
    if (results.length === 0) break;
    messages.push({ role: "user", content: results });
    if (fault === "window" && messages.length > 40) messages = [messages[0], ...messages.slice(-20)];
    if (fault === "question-window") messages = keepWholeQuestions();
  }
}
