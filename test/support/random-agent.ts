import fc from "fast-check";
import { Agent, changeDate, image, text, tool } from "./conversation";

/** Random agents for property tests. Each move gets the agent and a number to choose a place with. */

const pick = (list, choice) => list[choice % list.length];
const withRole = (agent, role) => agent.messages.filter((message) => message.role === role);
const blocksIn = (agent, type) => agent.messages.flatMap(({ content }) => content.filter((block) => block.type === type));
const replyIndexes = (agent) => agent.messages.flatMap(({ role }, index) => (role === "assistant" ? index : []));
const lastUser = (agent) => withRole(agent, "user").at(-1);

export const APPENDS = {
  nothing: () => {},
  remind: (agent, n) => lastUser(agent).content.push(text(`Reminder ${n % 2}: keep going.`)),
  attach: (agent, n) => lastUser(agent).content.push(image(`AAA${n % 10}`)),
  instruct: (agent, n) => agent.messages.push({ role: "system", content: [text(`Rule ${n % 3} applies now.`)] }),
  defer: (agent) => agent.body.tools.push(tool(agent.log.nextId("later"), { defer_loading: true })),
  overload: (agent) => agent.fail("Overloaded", 529),
  rewind: (agent, n) => agent.messages.splice(pick(replyIndexes(agent), n) ?? agent.messages.length),
};

const takenOut = new WeakMap();

export const EDITS = {
  date: (agent) => changeDate(agent.body),
  undoDate: (agent) => (agent.body.system = new Agent().body.system),
  addTool: (agent) => agent.body.tools.push(tool(agent.log.nextId("extra"))),
  opening: (agent, n) => agent.messages[0].content.splice(0, 1, text(`Fix the refund bug in checkout, take ${n % 3}.`)),
  clearResult: (agent, n) => Object.assign(pick(blocksIn(agent, "tool_result"), n) ?? {}, { content: "[cleared]" }),
  input: (agent, n) => Object.assign(pick(blocksIn(agent, "tool_use"), n)?.input ?? {}, { lines: n % 3 }),
  insert: (agent, n) => pick(withRole(agent, "user"), n).content.push(text("A late thought.")),
  dropReminders: (agent) => {
    for (const message of withRole(agent, "user"))
      message.content = message.content.filter((block) => !block.text?.startsWith("Reminder"));
  },
  removeTurn: (agent, n) => {
    const replies = replyIndexes(agent);
    const at = n % Math.max(1, replies.length - 1);
    if (replies.length > 1) agent.messages.splice(replies[at], replies[at + 1] - replies[at]);
  },
  strip: (agent, n) => {
    const reply = pick(withRole(agent, "assistant"), n);
    if (reply?.content[0].type === "thinking") takenOut.set(reply, reply.content.shift());
  },
  restore: (agent, n) => {
    const reply = pick(
      withRole(agent, "assistant").filter((message) => takenOut.has(message)),
      n,
    );
    reply?.content.unshift(takenOut.get(reply));
    takenOut.delete(reply);
  },
  switchModel: (agent, n) => (agent.body.model = pick(["claude-fable-5-1", "claude-opus-5-5", "claude-opus-5"], n)),
};

const reverseKeys = (value) =>
  Array.isArray(value)
    ? value.map(reverseKeys)
    : value && typeof value === "object"
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, member]) => [key, reverseKeys(member)]),
        )
      : value;
const allBlocks = (body) => body.messages.flatMap(({ content }) => content);

/** Other spellings of the same request, in an order in which they can be combined. */
export const NON_EDITS = {
  marker: (body) => (allBlocks(body).at(-1).cache_control = { type: "ephemeral" }),
  padding: (body) => allBlocks(body).map((block) => block.text && Object.assign(block, { text: ` ${block.text}\n` })),
  defaults: (body) =>
    allBlocks(body).map(
      (block) => block.type === "tool_result" && Object.assign(block, { is_error: false, content: [text(block.content)] }),
    ),
  toolOrder: (body) => body.tools.reverse(),
  keyOrder: (body) => Object.assign(body, reverseKeys(body)),
  systemString: (body) => (body.system = body.system[0].text),
};

/** Before each turn, up to two moves; then the shape of the reply. */
export function steps(moves) {
  const move = fc.tuple(fc.constantFrom(...Object.keys(moves)), fc.nat(30));
  return fc.array(fc.record({ moves: fc.array(move, { maxLength: 2 }), shape: fc.nat(4) }), {
    minLength: 2,
    maxLength: 12,
    size: "max",
  });
}

export function play(script, body = {}, log = undefined) {
  const agent = new Agent(body, log);
  const say = () => text(`Here is what I found in step ${agent.log.nextId("step")}.`);
  const shapes = [
    () => [agent.thinking(), agent.call()],
    () => [agent.thinking(), say(), agent.call(), agent.call()],
    () => [agent.thinking(), say()],
    () => [agent.thinking(), say(), agent.thinking(), agent.call()],
    () => [say(), agent.call()],
  ];
  for (const { moves, shape } of script) {
    for (const [name, choice] of moves) (APPENDS[name] ?? EDITS[name])(agent, choice);
    agent.turn({ content: shapes[shape]() });
  }
  return agent;
}
