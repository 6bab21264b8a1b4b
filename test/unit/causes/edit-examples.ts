import { Agent, image, text, tool } from "@/test/support/conversation";
import type { Catalogue, Edit, Example } from "./example";

const REMINDER = "<system-reminder>Keep the to-do list current.</system-reminder>";
const RULE = { role: "system", content: "Read-only mode." };
const LONG = "The cart adds up each line, then takes off the coupon, then adds tax. ".repeat(4).trim();
const BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-fable-5-1/invoke";

/** Four turns with an image and a reminder in their past. `setup` runs after the second, and `change` after the fourth. */
function seasoned(change: Edit, setup: Edit = () => {}, agent = new Agent()) {
  agent.turn().edit((b) => b.messages[2].content.push(text(REMINDER), image("AAAA")));
  agent.turn({ content: [agent.thinking(), text("I will read the tests next."), agent.call()] });
  return agent.edit(setup).turns(2).edit(change).turn();
}

export function edit(
  kind: string,
  label: string,
  path: string,
  blocksLost: number,
  change: Edit,
  more: Partial<Example> & { setup?: Edit } = {},
) {
  return { kind, label, path, blocksLost, play: () => seasoned(change, more.setup), ...more };
}

const TEXT_EDITS = [
  ["line_ends", "The line ends in % changed", "One.\nTwo.", "One.\r\nTwo."],
  ["whitespace", "Whitespace inside % changed", "One. Two.", "One.  Two."],
  ["unicode", "The Unicode form of % changed", "Caf\u00e9 menu", "Cafe\u0301 menu"],
  ["invisible", "Invisible characters in % changed", "Tidy\u200b the cart", "Tidy the cart"],
  [
    "reserialised",
    "The same JSON in % was serialised with its keys in another order",
    '{"status":"sent","id":7}',
    '{"id":7,"status":"sent"}',
  ],
  [
    "reserialised",
    "The same JSON in % was serialised with other spacing or escapes",
    '{"status":"sent","id":7}',
    '{"status": "sent", "id": 7}',
  ],
  [
    "reserialised",
    "The same JSON in % was serialised with its keys in another order",
    'Use [brackets].\nProfile: {"status":"sent","id":7}.\nUse {braces}.',
    'Use [brackets].\nProfile: {"id":7,"status":"sent"}.\nUse {braces}.',
  ],
  [
    "reserialised",
    "The same JSON in % was serialised with its keys in another order",
    'Profile:\n{\n "status": "sent",\n "id": 7\n}\nEnd.',
    'Profile:\n{\n "id": 7,\n "status": "sent"\n}\nEnd.',
  ],
  [
    "counter",
    "A counter or other number in % changed",
    'Profile: {"status":"sent","id":7}.',
    'Profile: {"status":"sent","id":8}.',
  ],
  ["redacted", "Text in % was redacted", "Write to kim@example.com today.", "Write to [EMAIL] today."],
  ["secret_removed", "What looks like a secret was taken out of %", "Deploy it.\nPASSWORD=swordfish", "Deploy it."],
  ["excised", "Text was taken out of %", "Deploy it.\nKim lives in Elm Street.\nThanks.", "Deploy it.\nThanks."],
  [
    "replaced_throughout",
    "A few characters were substituted throughout %",
    "Ask alpha first, then tell alpha why.",
    "Ask beta first, then tell beta why.",
  ],
  ["date", "The date in % changed", "Date: Monday, October 5, 2026", "Date: Tuesday, October 6, 2026"],
  ["clock", "The time in % changed", "Now: 2026-10-05T23:59:58Z.", "Now: 2026-10-06T00:00:07Z."],
  ["clock", "The time in % changed", "It is 9:41 AM here.", "It is 10:02 AM here."],
  ["id", "An id in % changed", "Run 3f2b8c1e-0a4d-4c7e-9b1a-5d6e7f8a9b0c", "Run 7c9e6679-7425-40de-944b-e07fc1f90ae7"],
  ["id", "An id in % changed", "HEAD is a1b2c3d.", "HEAD is 9f8e7d6."],
  ["counter", "A counter or other number in % changed", "Tokens left: 120,000", "Tokens left: 98,500"],
  ["reordered", "The lines of % changed order", "Files:\na.ts\nb.ts\nEnd", "Files:\nb.ts\na.ts\nEnd"],
  ["extended", "Text was added to %", "Work on the cart.", "Work on the cart. On main."],
  ["cleared", "% was replaced by a short text", LONG, "[cleared]"],
  ["shortened", "% was shortened", LONG, `${LONG.slice(0, 60)} [truncated]`],
  ["reworded", "% changed", "Mode: plan", "Mode: edit"],
];
const FIXES = {
  ...Object.fromEntries(
    ["line_ends", "whitespace", "unicode", "invisible", "reordered"].map((kind) => [
      kind,
      "Store the text exactly as it was first sent",
    ]),
  ),
  reserialised: "Serialise the value once",
  redacted: "remove all thinking after it",
  secret_removed: "Keep the secret out",
  excised: "remove all thinking after it",
};

/** Every way to edit a text, in the place that `play` puts it. */
function textEdits(what: string, path: string, play: (before: string, after: string) => Agent, own: Record<string, string>) {
  return TEXT_EDITS.map(([kind, sentence, before, after]): Example => {
    const keyed = own.key && !["reserialised", "redacted", "secret_removed"].includes(kind) ? ` (\`${own.key}\`)` : "";
    const label = own[kind] ?? sentence.replace("%", what).replace(/^./, (letter) => letter.toUpperCase()) + keyed;
    const sized = kind === "cleared" || kind === "shortened";
    return {
      kind,
      label,
      path,
      blocksLost: 1,
      fix: [FIXES[kind] ?? ((sized && own.size) || own.fix)],
      play: () => play(before, after),
    };
  });
}

/** The text is set after `turns` turns, and changed one turn later. */
function rewriting(turns: number, set: (body, words: string) => unknown) {
  return (before: string, after: string) =>
    new Agent()
      .turns(turns)
      .edit((b) => set(b, before))
      .turn()
      .edit((b) => set(b, after))
      .turn();
}

/** The first reply holds the text, and is changed after `replays` faithful replays. */
function rewritingReply(replays: number, block: (words: string, agent: Agent) => object, set: (block, words: string) => unknown) {
  return (before: string, after: string) => {
    const agent = new Agent();
    const content = [block(before, agent)];
    agent.turn({ content: replays > 0 ? content : [...content, agent.thinking(), agent.call()] }).turns(replays);
    return agent.edit((b) => set(b.messages[1].content[0], after)).turn();
  };
}

const setText = (block, words) => (block.text = words);
const accident = "Store the text exactly as it was first sent";
const addTool = (b) => b.tools.push(tool("deploy"));
const withRule = { setup: (b) => b.messages.push(RULE) };

export const EDITS: Catalogue = {
  system_changed: {
    finds: [
      ...textEdits(
        "the system prompt",
        "system.0.text",
        rewriting(0, (b, words) => (b.system[0].text = words)),
        { fix: "append a system-role message" },
      ),
      edit("added", "A block was added to the system prompt", "system.1", 4, (b) => b.system.push(text("Be brief.")), {
        fix: ['"content": "Be brief."'],
      }),
      edit("removed", "A block of the system prompt was removed", "system", 4, (b) => delete b.system, {
        fix: ["If the removal was deliberate, keep it", "from messages.0 on"],
      }),
      edit(
        "resplit",
        "The text of the system prompt was split into other blocks",
        "system.0.text",
        4,
        (b) => (b.system = b.system[0].text.split("\n").map(text)),
        { fix: [accident] },
      ),
      edit(
        "hoisted",
        "A system-role message was moved into the system prompt",
        "system.1",
        4,
        (b) => b.system.push(text(b.messages.splice(5, 1)[0].content)),
        { ...withRule, fix: ["Leave system-role messages in `messages`"] },
      ),
    ],
  },
  tools_changed: {
    finds: [
      edit("added", 'The tool "deploy" was added', "tools.2", 4, addTool, {
        says: "added at turn 5",
        fix: ['"tool_definition"', "inline-tools-2026-09-15"],
      }),
      edit("added", "The tool list grew from 2 to 4 tools", "tools.2", 4, (b) => b.tools.push(tool("deploy"), tool("revert"))),
      edit("added", 'The tool "deploy" was added', "tools.2", 4, addTool, {
        play: () => seasoned(addTool, undefined, Object.assign(new Agent(), { request: { url: BEDROCK } })),
        fix: ['"defer_loading": true', '"tool_reference"', "mid-conversation-tool-changes-2026-07-01"],
      }),
      edit("removed", 'The tool "run_tests" was removed', "tools.1", 4, (b) => b.tools.pop(), {
        fix: ['"tool_removal"', '"name": "run_tests"', "withdraw a tool"],
      }),
      edit(
        "edited",
        'The description of the tool "read_file" changed',
        "tools.0.description",
        4,
        (b) => (b.tools[0].description = "Reads."),
        { fix: ['"description": "Reads."', "tool_definition"] },
      ),
      edit("emptied", "Both tools were removed", "tools", 4, (b) => delete b.tools, { fix: ['"type": "none"'] }),
      edit("mixed", "2 entries of the tool list changed", "tools.1", 4, (b) => (b.tools[1] = tool("deploy")), {
        fix: ['"tool_addition"', '"tool_removal"'],
      }),
    ],
  },
  first_message_changed: {
    finds: textEdits(
      "the first message",
      "messages.0.content.0.text",
      rewriting(0, (b, words) => setText(b.messages[0].content[0], words)),
      { fix: "newest user message" },
    ),
  },
  tool_result_changed: {
    finds: [
      ...textEdits(
        "an old tool result",
        "messages.2.content.0.content",
        rewriting(1, (b, words) => (b.messages[2].content[0].content = words)),
        {
          fix: "Store a result as it was first sent",
          size: '"type": "clear_tool_uses_20250919"',
          cleared: "An old tool result was cleared",
        },
      ),
      edit(
        "key_added",
        "An old tool result gained a key (`is_error`)",
        "messages.2.content.0.is_error",
        3,
        (b) => (b.messages[2].content[0].is_error = true),
      ),
      edit("removed", "An old tool result was removed", "messages.2.content.0", 3, (b) => b.messages[2].content.shift()),
    ],
  },
  tool_input_changed: {
    finds: [
      ...textEdits(
        "an old tool call's input",
        "messages.1.content.0.input.note",
        rewritingReply(
          1,
          (note, agent) => ({ ...agent.call(), input: { note } }),
          (call, note) => (call.input.note = note),
        ),
        { fix: "as it was returned", key: "note" },
      ),
      edit(
        "counter",
        "A counter or other number in an old tool call's input changed (`lines`)",
        "messages.1.content.1.input.lines",
        3,
        (b) => (b.messages[1].content[1].input.lines = 80),
      ),
      edit(
        "key_added",
        "An old tool call's input gained a key (`page`)",
        "messages.1.content.1.input.page",
        3,
        (b) => (b.messages[1].content[1].input.page = 1),
        { fix: ["defaults on a copy"] },
      ),
      edit(
        "key_removed",
        "An old tool call's input lost a key (`lines`)",
        "messages.1.content.1.input.lines",
        3,
        (b) => delete b.messages[1].content[1].input.lines,
      ),
      edit(
        "retyped",
        "A value in an old tool call's input changed its type (`lines`, from number to string)",
        "messages.1.content.1.input.lines",
        3,
        (b) => (b.messages[1].content[1].input.lines = "40"),
      ),
    ],
  },
  media_changed: {
    finds: [
      edit(
        "replaced",
        "An image or document was re-encoded or replaced",
        "messages.2.content.2.source.data",
        3,
        (b) => (b.messages[2].content[2] = image("BBBB")),
      ),
      edit("removed", "An old image or document was removed", "messages.2.content.2", 3, (b) => b.messages[2].content.pop()),
      edit(
        "removed",
        "An old image or document was removed",
        "messages.2.content.2",
        3,
        (b) => (b.messages[2].content[2] = text("[image]")),
      ),
      edit(
        "removed",
        "An old image or document was removed",
        "messages.4.content.0.content",
        2,
        (b) => b.messages[4].content[0].content.splice(1, 1, text("[image]")),
        {
          setup: (b) => (b.messages[4].content[0].content = [text("A screenshot:"), image("CCCC")]),
          fix: ['"type": "clear_tool_uses_20250919"'],
        },
      ),
      edit(
        "source",
        "An image or document changed its kind of source from base64 to file",
        "messages.2.content.2.source",
        3,
        (b) => (b.messages[2].content[2].source = { type: "file", file_id: "file_1" }),
      ),
    ],
    passes: {
      "a result that lost its text as well as its image": () =>
        seasoned(
          (b) => (b.messages[4].content[0].content = [text("[cleared]")]),
          (b) => (b.messages[4].content[0].content = [text("A screenshot:"), image("CCCC")]),
        ),
      "a result that gained text beside its image": () =>
        seasoned(
          (b) => b.messages[4].content[0].content.push(text("Seen.")),
          (b) => (b.messages[4].content[0].content = [image("CCCC")]),
        ),
      "a result that gained its first image": () =>
        seasoned(
          (b) => b.messages[4].content[0].content.push(image("CCCC")),
          (b) => (b.messages[4].content[0].content = [text("A screenshot:")]),
        ),
    },
  },
  reminder_removed: {
    finds: [
      edit(
        "text_removed",
        "A reminder or other text block of a user message was removed",
        "messages.2.content.1",
        3,
        (b) => b.messages[2].content.splice(1, 1),
        { fix: ["<your own reminder>", '"clear_at": "next_user_message"'] },
      ),
      edit(
        "text_moved",
        "A reminder or other block of a user message was moved from messages.2.content.1 to messages.4.content.1",
        "messages.2.content.1",
        3,
        (b) => b.messages[4].content.push(...b.messages[2].content.splice(1, 1)),
      ),
      edit("system_removed", "A system-role message was removed", "messages.5", 2, (b) => b.messages.splice(5, 1), {
        ...withRule,
        fix: ["no longer applies"],
      }),
      edit(
        "system_moved",
        "A system-role message was moved from messages.5 to messages.7",
        "messages.5",
        2,
        (b) => b.messages.splice(7, 0, ...b.messages.splice(5, 1)),
        withRule,
      ),
      edit(
        "system_text_removed",
        "A reminder in a system-role message was removed",
        "messages.5",
        2,
        (b) => b.messages[5].content.pop(),
        {
          setup: (b) => b.messages.push({ role: "system", content: ["900 tokens left", "Batch your calls."].map(text) }),
          fix: ['"clear_at": "next_user_message"'],
        },
      ),
    ],
  },
  content_inserted: {
    finds: [
      edit(
        "content",
        "Content was inserted among earlier messages",
        "messages.4.content.1",
        2,
        (b) => b.messages[4].content.push(text("Remember the changelog.")),
        { fix: ["Remember the changelog."] },
      ),
      edit("system", "A system-role message was inserted among earlier messages", "messages.5", 2, (b) =>
        b.messages.splice(5, 0, RULE),
      ),
    ],
  },
  message_edited: {
    finds: [
      ...textEdits("an earlier message", "messages.1.content.0.text", rewritingReply(1, text, setText), {
        fix: "as it was returned",
      }),
      edit("resplit", "The text of an earlier message was split into other blocks", "messages.3.content.1.text", 2, (b) =>
        b.messages[3].content.splice(1, 1, text("I will read"), text("the tests next.")),
      ),
      edit(
        "blocks_reordered",
        "A reply's blocks were sent in another order (one moved from messages.3.content.1 to messages.3.content.2)",
        "messages.3.content.0",
        2,
        (b) => b.messages[3].content.push(...b.messages[3].content.splice(1, 1)),
      ),
      edit(
        "cleared",
        "An earlier message was replaced by a short text",
        "messages.5",
        2,
        (b) => (b.messages[5].content = [text("800 tokens left")]),
        {
          setup: (b) => b.messages.push({ role: "system", content: ["900 tokens left", "Batch your calls."].map(text) }),
          fix: ['"role": "system"', "800 tokens left"],
        },
      ),
    ],
  },
  reply_reshaped: {
    finds: textEdits("a replayed reply", "messages.1.content.0.text", rewritingReply(0, text, setText), {
      fix: "as it was returned",
    }),
  },
  history_truncated: {
    finds: [
      edit("turns", "2 turns were cut from the start of the history", "messages.1", 2, (b) => b.messages.splice(1, 4), {
        fix: ['"type": "summarize"'],
      }),
    ],
  },
  history_summarised: {
    finds: [
      edit("turns", "2 turns were replaced by a summary at the start of the history", "messages.0.content", 2, (b) =>
        b.messages.splice(0, 5, { role: "user", content: "Summary: two files were read." }),
      ),
    ],
  },
  turns_removed: {
    finds: [edit("turns", "1 turn was removed from the middle of the history", "messages.3", 2, (b) => b.messages.splice(3, 2))],
  },
};
