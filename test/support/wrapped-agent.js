import Anthropic from "@anthropic-ai/sdk";

/** An agent under the `fetch` wrapper that never flushes. Its arguments: the wrapper's module, its options, the API, and a way to end. */

const [wrapper, options, baseURL, ending] = process.argv.slice(2);
if (ending === "dies of its 400 before Node 20.16") process.getBuiltinModule = undefined;
const { capture } = await import(wrapper);
const { fetch } = capture(JSON.parse(options));
const client = new Anthropic({ baseURL, apiKey: "dummy", authToken: null, maxRetries: 0, fetch });

const body = { model: "claude-fable-5-1", max_tokens: 100, messages: [] };
async function converse() {
  for (const content of ["One.", "Two."]) {
    body.messages.push({ role: "user", content });
    body.messages.push({ role: "assistant", content: (await client.messages.create(body)).content });
  }
  body.messages.push({ role: "user", content: "Three." });
}
const edited = { ...body, system: "Late." };

/** Nothing runs after the signal, as in an agent that is busy when it comes. */
function die(signal) {
  process.kill(process.pid, signal);
  for (;;);
}

const ENDINGS = {
  "ends by itself": () => client.messages.create(edited).catch(() => {}),
  "ends after a good call": () => client.messages.create(body),
  "exits after a good call": () => client.messages.create(body).then(() => process.exit(7)),
  "dies of its 400": () => client.messages.create(edited),
  "dies of its 400 before Node 20.16": () => client.messages.create(edited),
  exits: () => client.messages.create(edited).catch(() => process.exit(7)),
  SIGTERM: () => client.messages.create(edited).catch(() => die("SIGTERM")),
  SIGINT: () => client.messages.create(edited).catch(() => die("SIGINT")),
  SIGHUP: () => client.messages.create(edited).catch(() => die("SIGHUP")),
  "handles SIGTERM itself": async () => {
    process.once("SIGTERM", () => setTimeout(() => process.exit(9), 20));
    await client.messages.create(edited).catch(() => process.kill(process.pid, "SIGTERM"));
    setInterval(() => {}, 1000);
  },
  "never reads its 400": async () => {
    await fetch(`${baseURL}/v1/messages`, { method: "POST", body: JSON.stringify(edited) });
    die("SIGTERM");
  },
  "is killed at message_stop": async () => {
    for await (const { type } of await client.messages.create({ ...body, stream: true }))
      if (type === "message_stop") die("SIGTERM");
  },
  "exits in mid-stream": async () => {
    for await (const _ of await client.messages.create({ ...body, stream: true })) process.exit(7);
  },
  "exits before the reply": async () => {
    void fetch(`${baseURL}/v1/messages`, { method: "POST", body: JSON.stringify(body) });
    process.exit(7);
  },
};

await converse();
await ENDINGS[ending]();
