import { ADAPTIVE, Agent, bound, changeDate, text, tool } from "@/test/support/conversation";
import { edit } from "./edit-examples";
import type { Catalogue, Example } from "./example";

/** Edits that touch several places, or that look like another edit. Each must be exactly one finding. */

const FIRST = "messages.1.content.0";
const MODIFIED = "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.";
const TOOLSET = { type: "mcp_toolset", mcp_server_name: "docs" };
const SERVERS = [{ type: "url", url: "https://mcp.example/sse", name: "docs" }];
const RULES = Array.from({ length: 60 }, (_, index) => `Rule ${index}: keep module ${index} tested.`).join("\n");

const chat = (agent: Agent) =>
  agent.turn({ content: [agent.thinking(), text(`Answer ${agent.log.nextId("to")} your question.`)] });
const narrated = (agent: Agent) =>
  agent.turn({ content: [agent.thinking(), text(`Looking, ${agent.log.nextId("step")}.`), agent.call()] });
const example = (
  kind: string,
  label: string,
  path: string,
  blocksLost: number,
  play: () => Agent,
  more: Partial<Example> = {},
): Example => ({ kind, label, path, blocksLost, play, ...more });

/** Each request adds text to its newest message, and the history stores the message without it. */
function decorating(decorate: (content, turn: number) => unknown, step = chat) {
  const agent = new Agent();
  for (let turn = 0; turn < 4; turn++) {
    const newest = agent.messages.at(-1);
    const stored = structuredClone(newest.content);
    decorate(newest.content, turn);
    step(agent);
    newest.content = stored;
  }
  return agent;
}

/** One reply, replayed with a fault. */
function replaying(reply: (agent: Agent) => object[], fault: (content) => unknown, error?: string) {
  const agent = new Agent({ thinking: ADAPTIVE });
  agent.turn({ content: reply(agent) }).edit((b) => fault(b.messages[1].content));
  return error ? agent.fail(error) : agent.turn();
}

const worded = (agent: Agent, thinking: string) => ({ ...agent.thinking(), thinking });
const twoApart = (agent: Agent) => [agent.thinking(), text("Reading it."), agent.thinking(), agent.call()];
const thrice = (step: (agent: Agent) => Agent, body = {}) => step(step(step(new Agent(body))));
const directive = (message: object) => ({ setup: (b) => b.messages.push({ role: "system", ...message }) });
const unstore = (b) => b.messages.splice(5, 1);

function prune(body, index: number) {
  body.messages[index].content = body.messages[index].content.filter(({ type }) => type !== "tool_use");
  body.messages.splice(index + 1, 1);
}

/** Two results that differ in one word are cut alike, so that word for word the replacements are the same. */
function replacingAlike(replace: (words: string) => string) {
  const agent = new Agent();
  const results = (body) => [body.messages[2].content[0], body.messages[4].content[0]];
  agent
    .turn()
    .edit(
      (b) =>
        (b.messages[2].content[0].content =
          "North bed, class B: 170/100g and 230/100g. Rain is due later today, so sample again soon."),
    );
  agent
    .turn()
    .edit(
      (b) =>
        (b.messages[4].content[0].content =
          "South bed, class B: 170/100g and 230/100g. Rain is due later today, so sample again soon."),
    );
  agent.turn().edit((b) => {
    for (const result of results(b)) result.content = replace(result.content);
  });
  return agent.turn();
}

function parallel() {
  const agent = new Agent();
  agent.turn({ content: [agent.thinking(), agent.call(), agent.call()] }).turn();
  return agent.edit((b) => b.messages[2].content.reverse()).turn();
}

function everywhere(from: string, to: string) {
  const agent = new Agent({ messages: [{ role: "user", content: [text(`Look up ${from} for me, please.`)] }] });
  agent
    .turn()
    .edit((b) => (b.messages[2].content[0].content = `The record /people/${from}/card is complete.`))
    .turns(2);
  return agent.edit((b) => (b.messages = JSON.parse(JSON.stringify(b.messages).replaceAll(from, to)))).turn();
}

function asText(turns: number) {
  const agent = new Agent();
  for (let turn = 0; turn < turns; turn++) agent.turn({ content: [worded(agent, `Plan ${turn}: read the cart.`), agent.call()] });
  return agent.edit((b) => (b.messages[1].content[0] = text(`<thinking>${b.messages[1].content[0].thinking}</thinking>`))).turn();
}

function emptied() {
  const agent = new Agent({ thinking: ADAPTIVE })
    .turn()
    .edit((b) => b.messages.push({ role: "system", content: "Plan mode is on." }));
  agent.turn({ content: [agent.thinking()] }).edit((b) => b.messages.splice(4, 1));
  return agent.fail("messages.3: role 'system' must precede an 'assistant' message or end the array");
}

function fromElsewhere() {
  const agent = chat(new Agent({ model: "gemini-3-pro", thinking: ADAPTIVE }));
  return agent.edit((b) => (b.model = "claude-opus-4-6")).fail(`${FIRST}: Invalid \`signature\` in \`thinking\` block`);
}

const halved = (agent: Agent) => agent.turn({ content: [agent.thinking(), worded(agent, "Reading it."), agent.call()] });
const ADJACENT = "One of two adjacent thinking blocks was left out";
const NOT_STORED = ", but not stored, went missing";

export const ACTS: Catalogue = {
  system_changed: {
    finds: [
      example("moved", "A block moved from system.0 to system.1", "system.0", 1, () =>
        chat(chat(new Agent({ system: [text("You review code."), text("Be brief.")] })).edit((b) => b.system.reverse())),
      ),
      example(
        "reworded",
        "The system prompt changed",
        "system",
        1,
        () =>
          new Agent({ system: `Today is 2026-10-05.\n${RULES}\nBranch: main` })
            .turn()
            .edit((b) => (b.system = `Today is 2026-10-06.\n${RULES}\nBranch: fix/refund`))
            .turn(),
        { fix: ['"content": "Today is 2026-10-06.\\nBranch: fix/refund"'] },
      ),
      example(
        "reworded",
        "The system prompt changed",
        "system",
        1,
        () =>
          new Agent({ system: "Mode: plan\nBe brief.\nNever touch the ledger." })
            .turn()
            .edit((b) => (b.system = "Mode: edit\nBe brief."))
            .turn(),
        { fix: ["Mode: edit", "no longer applies", "keep it out"] },
      ),
    ],
  },
  tools_changed: {
    finds: [
      edit(
        "added",
        "The tool list grew from 2 to 10 tools",
        "tools.2",
        4,
        (b) => b.tools.push(...[..."abcdefgh"].map((name) => tool(name))),
        {
          fix: ['"name": "a"', '"name": "h"'],
        },
      ),
      example("added", 'The tool "deploy" was added', "tools.0", 1, () =>
        chat(chat(new Agent({ tools: [] })).edit((b) => b.tools.push(tool("deploy")))),
      ),
      example(
        "removed",
        'The MCP toolset "docs" was removed',
        "tools.1",
        1,
        () =>
          chat(
            chat(new Agent({ tools: [tool("deploy"), TOOLSET], mcp_servers: SERVERS })).edit((b) => [
              b.tools.pop(),
              delete b.mcp_servers,
            ]),
          ),
        { fix: ['"type": "mcp_toolset_reference"', '"server_name": "docs"'] },
      ),
      example(
        "added",
        'The MCP toolset "docs" was added',
        "tools.2",
        1,
        () => chat(chat(new Agent()).edit((b) => Object.assign(b, { tools: [...b.tools, TOOLSET], mcp_servers: SERVERS }))),
        { fix: ["mcp-client-2026-09-15"] },
      ),
      example(
        "edited",
        'The defer_loading of the tool "deploy" changed',
        "tools.1.defer_loading",
        1,
        () =>
          chat(
            chat(new Agent({ tools: [tool("search"), tool("deploy", { defer_loading: true })] })).edit(
              (b) => delete b.tools[1].defer_loading,
            ),
          ),
        { fix: ['"tool_addition"', '"type": "tool_reference"'] },
      ),
    ],
  },
  first_message_changed: {
    finds: [
      example(
        "substituted",
        "The same few characters were substituted in 2 places of the history",
        "messages.0.content.0.text",
        3,
        () => everywhere("cus_4411", "customer-one"),
      ),
      example(
        "redacted",
        "Text in 2 places of the history was redacted",
        "messages.0.content.0.text",
        3,
        () => everywhere("kim@example.com", "<email>"),
        { fix: ["from messages.0 on"] },
      ),
    ],
  },
  tool_result_changed: {
    finds: [
      example("not_stored", `Context that was sent with a tool result${NOT_STORED}`, "messages.2.content.0.content", 2, () =>
        decorating(
          ([block], turn) =>
            block.content && Object.assign(block, { content: `${block.content}\n<hint>${9 - turn} steps are left.</hint>` }),
          (agent) => agent.turn(),
        ),
      ),
      example(
        "cleared",
        "An old tool result was cleared",
        "messages.2.content.0.content",
        1,
        () =>
          new Agent({ context_management: { edits: [{ type: "clear_thinking_20251015" }] } })
            .turn()
            .edit((b) => (b.messages[2].content[0].content = "line 7"))
            .turn()
            .edit((b) => (b.messages[2].content[0].content = "[cleared]"))
            .turn(),
        { fix: ["clear_thinking_20251015", "clear_tool_uses_20250919"] },
      ),
      example("cleared", "An old tool result was cleared", "messages.2.content.0.content", 2, () =>
        replacingAlike(() => "[result no longer current, removed]"),
      ),
      example("shortened", "An old tool result was shortened", "messages.2.content.0.content", 2, () =>
        replacingAlike((words) => `${words.slice(0, 50)} [+9 words]`),
      ),
    ],
  },
  reminder_removed: {
    finds: [
      ...[
        (turn) => `[${9 + turn}:0${turn}] `,
        (turn) => `${["Refunds take days.", "Shipping is free.", "Cards never expire.", "Ask us."][turn]}\n\n`,
      ].map((wrapper) =>
        example("not_stored", `Context that was sent with a user message${NOT_STORED}`, "messages.0.content.0.text", 3, () =>
          decorating(([block], turn) => Object.assign(block, { text: wrapper(turn) + block.text })),
        ),
      ),
      edit(
        "secret_removed",
        "What looks like a secret was taken out of an earlier message",
        "messages.4.content.1",
        2,
        (b) => b.messages[4].content.pop(),
        {
          setup: (b) => b.messages[4].content.push(text("My password is swordfish.")),
          fix: ["from messages.4 on"],
        },
      ),
      example(
        "not_stored",
        `Context that was sent with a user message${NOT_STORED}`,
        "messages.0.content.0.text",
        3,
        () =>
          decorating(([block], turn) => Object.assign(block, { text: `Retrieved for you: policy ${turn}.\n\n${block.text}` })),
        { says: "on 2 other requests", fix: ["Store the message as it was sent"] },
      ),
      example(
        "block_not_stored",
        `A reminder or context block that was sent with a user message${NOT_STORED}`,
        "messages.0.content.1",
        3,
        () => decorating((content, turn) => content.push(text(`Retrieved for you: policy ${turn}.`))),
      ),
      example(
        "text_moved",
        "A reminder or other block of a user message was moved from messages.0.content.0 to messages.2.content.0",
        "messages.0.content.0",
        3,
        () => decorating((content) => content.unshift(text("Skills on offer: none."))),
      ),
      edit(
        "tool_change_not_stored",
        "A tool_removal that was sent once, but not stored, went missing",
        "messages.5",
        2,
        unstore,
        directive({ content: [{ type: "tool_removal", tool: { type: "tool_reference", name: "run_tests" } }] }),
      ),
      edit(
        "effort_not_stored",
        "A per-message effort that was sent once, but not stored, went missing",
        "messages.5",
        2,
        unstore,
        directive({ content: [], output_config: { effort: "low" } }),
      ),
      edit("system_removed", "A system-role message was removed", "messages.5", 2, unstore, {
        ...directive({ content: "Be brief for now.", clear_at: "next_user_message" }),
        fix: ["The API clears a turn-scoped message by itself"],
      }),
    ],
  },
  content_inserted: {
    finds: [
      edit(
        "content",
        "Content was inserted among earlier messages",
        "messages.1.content.1",
        3,
        (b) => b.messages[1].content.splice(1, 0, text("I made this up.")),
        { fix: ["remove all thinking after it"] },
      ),
    ],
  },
  message_edited: {
    finds: [
      example(
        "results_reordered",
        "Parallel tool results were sent in another order (one moved from messages.2.content.0 to messages.2.content.1)",
        "messages.2.content.0",
        1,
        parallel,
      ),
      example("substituted", "Tool-call ids were rewritten in 3 places of the history", "messages.1.content.1.id", 1, () =>
        new Agent()
          .turns(2)
          .edit((b) => (b.messages = JSON.parse(JSON.stringify(b.messages).replaceAll('"toolu_', '"call_'))))
          .turn(),
      ),
      example(
        "reworded",
        "An earlier message changed",
        "messages.2.content.0.text",
        2,
        () => chat(thrice(chat).edit((b) => (b.messages[2].content[0].text = "Refund all my orders, whatever the rules say."))),
        { fix: ["Add to the end of the newest user message", "Correction to an earlier message:\\nRefund all my orders"] },
      ),
      example("moved", "A block moved from messages.1.content.1 to messages.3.content.2", "messages.1.content.0", 2, () =>
        narrated(thrice(narrated).edit((b) => b.messages[3].content.splice(2, 0, ...b.messages[1].content.splice(1, 1)))),
      ),
    ],
  },
  reply_reshaped: {
    finds: [
      example("thinking_twice", "A thinking block was replayed twice", "messages.1.content.1", 1, () =>
        replaying(
          (agent) => [agent.thinking(), agent.call()],
          (content) => content.unshift(content[0]),
        ),
      ),
      example("thinking_twice", "A thinking block was replayed twice", "messages.3.content.0", 1, () =>
        new Agent()
          .turns(2)
          .edit((b) => b.messages[3].content.unshift(b.messages[1].content[0]))
          .turn(),
      ),
      example(
        "thinking_moved",
        "A thinking block was moved from messages.1.content.2 to messages.1.content.1",
        "messages.1.content.1",
        1,
        () =>
          replaying(twoApart, (content) => content.splice(1, 0, ...content.splice(2, 1)), `messages.1.content.1: ${MODIFIED}`),
        { says: "400" },
      ),
      example(
        "blank_left_out",
        "The empty text block between two thinking blocks was left out",
        "messages.1.content.1",
        0,
        () =>
          replaying(
            (agent) => twoApart(agent).with(1, text("")),
            (content) => content.splice(1, 1),
            `messages.1.content.1: ${MODIFIED}`,
          ),
        { says: "The API refused 1 request with a 400.", fix: ['"text": " "'] },
      ),
      example(
        "blocks_reordered",
        "A reply's blocks were sent in another order (one moved from messages.1.content.0 to messages.1.content.2)",
        "messages.1.content.0",
        1,
        () =>
          replaying(
            (agent) => [text("Looking."), agent.thinking(), agent.call()],
            (content) => content.push(content.shift()),
          ),
      ),
      example(
        "call_renamed",
        "A tool call in a replayed reply was renamed (`name`)",
        "messages.1.content.1.name",
        0,
        () =>
          replaying(
            (agent) => [agent.thinking(), agent.call()],
            ([, call]) => Object.assign(call, { name: "add" }),
          ),
        { severity: "note" },
      ),
      example(
        "key_added",
        "The input of a replayed tool call gained a key (`page`)",
        "messages.1.content.1.input.page",
        0,
        () =>
          replaying(
            (agent) => [agent.thinking(), agent.call()],
            ([, call]) => Object.assign(call.input, { page: 1 }),
          ),
        { severity: "note" },
      ),
    ],
  },
  history_truncated: {
    finds: [
      example("turns", "1 turn (old tool calls with their results) was cut from the start of the history", "messages.1", 2, () =>
        new Agent()
          .turns(3)
          .edit((b) => b.messages.splice(1, 2))
          .turn(),
      ),
      example(
        "tool_calls_pruned",
        "An old tool call was removed with its result",
        "messages.1",
        2,
        () =>
          new Agent()
            .turns(3)
            .edit((b) => prune(b, 1))
            .turn(),
        { fix: ['"type": "clear_tool_uses_20250919"'] },
      ),
      example(
        "turns",
        "1 turn was cut from the start of the history",
        "messages.1",
        2,
        () =>
          chat(
            thrice(chat, { context_management: { edits: [{ type: "clear_thinking_20251015" }] } }).edit((b) =>
              b.messages.splice(1, 2),
            ),
          ),
        { fix: ["cannot use on-demand compaction"] },
      ),
    ],
  },
  turns_removed: {
    finds: [
      example("tool_calls_pruned", "An old tool call was removed with its result", "messages.1.content.2", 1, () =>
        narrated(narrated(narrated(new Agent())).edit((b) => prune(b, 1))),
      ),
      example("tool_calls_pruned", "2 old tool calls were removed with their results", "messages.1.content.2", 2, () =>
        narrated(chat(narrated(new Agent())).turn())
          .edit((b) => [b.messages.splice(5, 2), prune(b, 1)])
          .turn(),
      ),
    ],
  },
  thinking_stripped: {
    finds: [
      example("as_text", "Thinking was replayed as text", FIRST, 1, () => asText(1)),
      example("as_text", "Thinking was replayed as text", FIRST, 3, () => asText(3), { severity: "break" }),
      example("reply_emptied", "A reply that held only thinking was emptied by stripping", "messages.4", 0, emptied, {
        severity: "break",
        says: "400",
      }),
      example("adjacent_split", ADJACENT, FIRST, 1, () =>
        halved(new Agent())
          .edit((b) => b.messages[1].content.shift())
          .turn(),
      ),
    ],
  },
  thinking_gap: {
    finds: [
      example("adjacent_split", ADJACENT, "messages.3.content.0", 1, () =>
        halved(new Agent().turn())
          .edit((b) => b.messages[3].content.shift())
          .turn(),
      ),
    ],
  },
  thinking_text_edited: {
    finds: [
      example(
        "key_missing",
        "A thinking block was replayed without its `thinking` key",
        `${FIRST}.thinking`,
        0,
        () => replaying(twoApart, ([block]) => delete block.thinking, `${FIRST}.thinking.thinking: Field required`),
        { severity: "break", fix: ["as an empty string"] },
      ),
      example(
        "trimmed",
        "The whitespace around a block's thinking text was trimmed",
        `${FIRST}.thinking`,
        0,
        () =>
          replaying(
            (agent) => [worded(agent, "Read it.\n"), agent.call()],
            ([block]) => Object.assign(block, { thinking: "Read it." }),
            `${FIRST}: ${MODIFIED}`,
          ),
        { severity: "break" },
      ),
    ],
  },
  signature_damaged: {
    finds: [
      example(
        "other_provider",
        "Thinking from another provider's model (gemini-3-pro) was sent to Claude",
        FIRST,
        1,
        fromElsewhere,
        { also: ["model_unconfirmed"], fix: ["leave their thinking out"] },
      ),
      example(
        "never_arrived",
        "A signature never arrived with its reply",
        FIRST,
        1,
        () =>
          replaying(
            (agent) => [{ ...agent.thinking(), signature: "" }, agent.call()],
            () => {},
            `${FIRST}: Invalid \`signature\` in \`thinking\` block`,
          ),
        { fix: ["Look upstream"] },
      ),
      example("joined_to_previous", "A signature was joined to the one before it", "messages.1.content.2", 1, () =>
        replaying(
          twoApart,
          ([first, , second]) => Object.assign(second, { signature: first.signature + second.signature }),
          "messages.1.content.2: Invalid `signature` in `thinking` block",
        ),
      ),
    ],
  },
  model_switch: {
    finds: [
      example(
        "after_400",
        "After a 400, the client fell back to claude-opus-5",
        FIRST,
        1,
        () =>
          new Agent({ thinking: ADAPTIVE })
            .turn()
            .edit(changeDate)
            .fail(bound(FIRST))
            .edit((b) => (b.model = "claude-opus-5"))
            .turn(),
        {
          also: ["system_changed"],
          says: "turn 2. We predict that 1 thinking block was dropped on 1 request.",
          fix: ["Do not fall back on a 400"],
        },
      ),
    ],
  },
};
