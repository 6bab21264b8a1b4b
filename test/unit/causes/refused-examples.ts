import { ADAPTIVE, Agent, text, tool } from "@/test/support/conversation";
import type { Catalogue } from "./example";

/** Edits whose 400 points at something else, or that look like damage in storage. */

const FIRST = "messages.1.content.0";
const INVALID = `${FIRST}: Invalid \`signature\` in \`thinking\` block`;
const WORDS = "Read the refund code first. Then run its tests.";
const LEGACY = { model: "claude-sonnet-4-5", thinking: { type: "enabled", budget_tokens: 2000 } };
const expectedThinking = (index: number) =>
  `messages.${index}.content.0.type: Expected \`thinking\` or \`redacted_thinking\`, but found \`tool_use\`.`;

const redacted = (agent: Agent) => ({ type: "redacted_thinking", data: agent.thinking().signature });
const worded = (agent: Agent) => [{ ...agent.thinking(), thinking: WORDS }, agent.call()];

/** One reply, replayed with a fault and refused. */
function refused(reply: (agent: Agent) => object[], fault: (content) => unknown, error: string) {
  const agent = new Agent({ thinking: ADAPTIVE });
  return agent
    .turn({ content: reply(agent) })
    .edit((body) => fault(body.messages[1].content))
    .fail(error);
}

/** A finished loop, and then one whose only thinking is in its first reply, as on models without interleaved thinking. */
function cutInLoop(cut: (messages) => unknown, refusedAt: number) {
  const agent = new Agent(LEGACY).turn();
  agent.turn({ content: [agent.thinking(), text("The first part is done.")] }).turn();
  agent.turn({ content: [agent.call()] }).turn({ content: [agent.call()] });
  return agent.edit((body) => cut(body.messages)).fail(expectedThinking(refusedAt));
}

function editedSummary() {
  const agent = new Agent({ thinking: ADAPTIVE }).turn();
  const summary = { type: "compaction", content: "The refund code was read.", signature: "c3VtbWFyeQ".repeat(5) };
  const body = { ...agent.body, compaction: { type: "summarize" } };
  agent.send({ status: 200, body: agent.reply({ content: [summary], stop_reason: "compaction" }) }, body);
  agent.body.messages = [
    { role: "assistant", content: [summary] },
    { role: "user", content: [text("Go on.")] },
  ];
  agent.messages[0].content[0] = { ...summary, content: `${summary.content} Open tasks: none.` };
  return agent.fail("messages.0.content.0: `compaction` block `content` does not match its `signature`");
}

function withoutRedacted(turnsBefore: number) {
  const agent = new Agent().turns(turnsBefore);
  agent.turn({ content: [redacted(agent), agent.call()] });
  if (turnsBefore > 0) agent.turn();
  return agent.strip(2 * turnsBefore + 1).turn();
}

const REQUIRED = { input_schema: { type: "object", properties: { path: {}, mode: {} }, required: ["path", "mode"] } };
const SUMMARY = { role: "user", content: [text("In short: the refund code was read.")] };
const INSIDE_LOOP = { kind: "inside_loop", label: "The history was cut inside a tool loop", fix: ["between tool loops"] };

export const REFUSED: Catalogue = {
  tools_changed: {
    finds: [
      {
        kind: "schema_shuffled",
        label: 'Only the order of a list (`required`) in the schema of the tool "read_file" changed',
        path: "tools.0.input_schema.required.0",
        blocksLost: 1,
        fix: ["Sort lists"],
        play: () =>
          new Agent({ tools: [tool("read_file", REQUIRED)] })
            .turn()
            .edit((body) => body.tools[0].input_schema.required.reverse())
            .turn(),
      },
      {
        kind: "secret_removed",
        label: "What looks like a secret was taken out of a tool's definition",
        path: "tools.0.description",
        blocksLost: 1,
        fix: ["Keep the secret out"],
        play: () =>
          new Agent({ tools: [tool("read_file", { description: "Reads a file. Log in with sk-FAKE-0123456789 first." })] })
            .turn()
            .edit((body) => (body.tools[0].description = "Reads a file."))
            .turn(),
      },
    ],
  },
  message_edited: {
    finds: [
      {
        kind: "summary_edited",
        label: "A signed summary was edited",
        path: "messages.0.content.0.content",
        fix: ["exactly as it came"],
        play: editedSummary,
      },
    ],
  },
  reply_reshaped: {
    finds: [
      {
        kind: "thinking_split",
        label: "One thinking block was replayed as several",
        path: "messages.1.content.1",
        blocksLost: 1,
        fix: ["Join the pieces"],
        play: () =>
          refused(
            worded,
            (content) => content.splice(0, 1, ...WORDS.split(/(?<=\.) /).map((thinking) => ({ ...content[0], thinking }))),
            `${FIRST}: \`thinking\` blocks in the latest assistant message cannot be modified.`,
          ),
      },
    ],
  },
  history_truncated: {
    finds: [{ ...INSIDE_LOOP, path: "messages.1", play: () => cutInLoop((messages) => messages.splice(1, 6), 1) }],
  },
  history_summarised: {
    finds: [
      { ...INSIDE_LOOP, path: "messages.0.content.0", play: () => cutInLoop((messages) => messages.splice(0, 7, SUMMARY), 1) },
    ],
  },
  turns_removed: {
    finds: [
      { ...INSIDE_LOOP, path: "messages.4.content.0", play: () => cutInLoop((messages) => messages.splice(4, 3, SUMMARY), 5) },
    ],
  },
  thinking_gap: {
    finds: [
      {
        kind: "redacted_left_out",
        label: "A `redacted_thinking` block was left out",
        path: "messages.3.content.0",
        blocksLost: 1,
        play: () => withoutRedacted(1),
      },
    ],
  },
  thinking_stripped: {
    finds: [
      {
        kind: "redacted_left_out",
        label: "A `redacted_thinking` block was left out",
        path: FIRST,
        blocksLost: 1,
        play: () => withoutRedacted(0),
      },
    ],
  },
  signature_damaged: {
    finds: [
      {
        kind: "retyped",
        label: "A `thinking` block was replayed as `redacted_thinking`",
        path: FIRST,
        blocksLost: 1,
        fix: ["Keep the `type`"],
        play: () =>
          refused(
            worded,
            (content) => (content[0] = { type: "redacted_thinking", data: content[0].signature }),
            `${FIRST}: Invalid \`data\` in \`redacted_thinking\` block`,
          ),
      },
      {
        kind: "retyped",
        label: "A `redacted_thinking` block was replayed as `thinking`",
        path: FIRST,
        blocksLost: 1,
        play: () =>
          refused(
            (agent) => [redacted(agent), agent.call()],
            (content) => (content[0] = { type: "thinking", thinking: "", signature: content[0].data }),
            INVALID,
          ),
      },
      {
        kind: "split",
        label: "One thinking block was replayed as several",
        path: FIRST,
        blocksLost: 2,
        fix: ["Join the pieces"],
        play: () =>
          refused(
            worded,
            (content) => content.splice(0, 1, { type: "thinking", thinking: WORDS }, { ...content[0], thinking: "" }),
            `${FIRST}.thinking.signature: Field required`,
          ),
      },
      ...["", "bWFkZSB1cA"].map((signature) => ({
        kind: "made_up",
        label: "A thinking block that the model never produced was added to a reply",
        path: FIRST,
        blocksLost: 1,
        fix: ["never make one up"],
        play: () =>
          refused(
            (agent) => [agent.call()],
            (content) => content.unshift({ type: "thinking", thinking: "Carrying on.", signature }),
            INVALID,
          ),
      })),
      {
        kind: "data_missing",
        label: "A `redacted_thinking` block was replayed without its `data`",
        path: FIRST,
        blocksLost: 1,
        play: () =>
          refused(
            (agent) => [redacted(agent), agent.call()],
            (content) => (content[0] = { type: "redacted_thinking", signature: content[0].data }),
            `${FIRST}.redacted_thinking.data: Field required`,
          ),
      },
    ],
  },
  request_refused: {
    finds: [
      {
        kind: "thinking_switched",
        label: "The `thinking` parameter was switched off inside a tool loop",
        path: FIRST,
        fix: ["budget_tokens"],
        play: () =>
          new Agent(LEGACY)
            .turn()
            .edit((body) => delete body.thinking)
            .fail(
              `${FIRST}: When thinking is disabled, an \`assistant\` message in the final position cannot contain \`thinking\`.`,
            ),
      },
      {
        kind: "thinking_switched",
        label: "The `thinking` parameter was switched on inside a tool loop",
        path: FIRST,
        fix: ["Leave out thinking"],
        play() {
          const agent = new Agent({ ...LEGACY, thinking: undefined });
          return agent
            .turn({ content: [agent.call()] })
            .edit((body) => (body.thinking = LEGACY.thinking))
            .fail(expectedThinking(1));
        },
      },
    ],
  },
};
