import { Agent, bound, changeDate, Transcript, text, tool } from "./conversation";

/**
 * Synthetic logs with made-up secrets in every place that an output can quote. Each secret is the canary over and over, so
 * that any part of one shows, however it is cut.
 */

export const SECRET_CANARY = "zq7";
const filler = (length: number) => SECRET_CANARY.repeat(length).slice(0, length);

export const SECRETS = {
  anthropic: `sk-ant-api03-${filler(93)}AA`,
  /** Only Secretlint's rules know this shape. */
  npm: `npm_${filler(36)}`,
  password: `hunter2-${filler(9)}`,
  /** It has no shape, and no name before it. Only the client's redaction gives it away. */
  redacted: `swordfish${filler(6)}`,
};
const privateKey = (last: string) =>
  `-----BEGIN PRIVATE KEY-----\nMI${filler(62)}\n${filler(63)}${last}\n-----END PRIVATE KEY-----`;

/** Puts a key across the place at which a sentence, a title, a diff or a pane cuts its text. */
const acrossCut = (at: number) => `${"pad ".repeat((at - 20) / 4)}${SECRETS.npm} ${"pad ".repeat(at / 4)}`;
const replaceInMessages = (body, secret: string, placeholder: string) => {
  body.messages = JSON.parse(JSON.stringify(body.messages), (key, value) =>
    typeof value === "string" && key !== "thinking" ? value.replaceAll(secret, placeholder) : value,
  );
};

const EDITS: ((body, agent: Agent) => unknown)[] = [
  changeDate,
  (body) => body.system.push(text(`Also use ${SECRETS.anthropic} and\n${SECRETS.npm}`)),
  (body) => Object.assign(body.system[1], { text: "Be kind." }),
  (body) => Object.assign(body.system[1], { text: body.system[1].text.replace("AA", "BAA") }),
  (body) => Object.assign(body.system[2], { text: privateKey("B") }),
  (body) => body.tools.push(tool("deploy", { description: `Send token=${SECRETS.password}` })),
  (body) => Object.assign(body.messages[1].content[1].input, { password: `other${SECRET_CANARY}`, [SECRETS.npm]: 1 }),
  (body) => Object.assign(body.messages[2].content[0], { content: "(cleared)" }),
  (body) => Object.assign(body.messages[0].content[0], { text: `${body.messages[0].content[0].text} Thanks.` }),
  (body) => body.messages[2].content.push(text(acrossCut(200)), text(acrossCut(2000))),
  (body) => body.messages.splice(0, 3, { role: "user", content: `Summary: the password is ${SECRETS.password}` }),
  (_, agent) => agent.fail(acrossCut(200)),
  (body, agent) => {
    changeDate(body);
    agent.fail(`${bound("messages.1.content.0")} ${SECRETS.npm}`);
  },
];

function play(agent: Agent, turns: number) {
  for (let turn = 0; turn < turns; turn++) {
    const call = { ...agent.call(), input: { password: SECRETS.password, env: [{ name: "API_TOKEN", value: filler(12) }] } };
    agent.turn({ content: [{ ...agent.thinking(), thinking: `I will try ${SECRETS.redacted}.` }, call] });
    agent.messages.at(-1).content[0].content = `${acrossCut(1000)}\n${acrossCut(4000)}\n{"apiKey": "${SECRETS.password}"}`;
  }
}

/** One session. Each edit has a conversation, and the last conversation redacts the secret that all of them hold. */
export function secretLog() {
  const log = new Transcript();
  const redact = (body) => replaceInMessages(body, SECRETS.redacted, "[REDACTED]");
  for (const [n, edit] of [...EDITS, redact].entries()) {
    const system = [text("Today is 2026-10-05."), text(`Billing key: ${SECRETS.anthropic}\nBe kind.`), text(privateKey("A"))];
    const question = `Task ${n}: log in as ada with ${SECRETS.redacted} and then publish with ${SECRETS.npm}`;
    const agent = new Agent({ system, messages: [{ role: "user", content: [text(question)] }] }, log);
    agent.record = { session: "secrets" };
    play(agent, 2);
    edit(agent.body, agent);
    if (log.records.at(-1).response.status === 200) play(agent, 1);
  }
  return String(log);
}
