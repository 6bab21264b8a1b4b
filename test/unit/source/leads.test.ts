// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are other programs' source.
import { describe, expect, test } from "vitest";
import { scratch } from "@/test/support/scratch";
import { DATE_EDIT, DATE_LINE, edit, locate, locateIn, result, text, toPlaces, unmark } from "./locate";

const lines = (...code: string[]) => code.join("\n");

function expectBest(marked: Record<string, string>, sought) {
  const { files, place } = unmark(marked);
  const leads = locate(files, sought);
  expect(toPlaces(leads)[0]).toBe(place);
  return leads[0];
}

describe("a value in a prompt leads to its placeholder, and not to the lines around it", () => {
  const templates = {
    "a.ts": "export const p = () => `You book trains.\nToday is ${today()}. Tickets go on sale 90 days ahead. ◀\nBe brief.`;",
    "a.go":
      'const a = "You book trains.\\n"\nconst b = "Today is %s. Tickets go on sale 90 days ahead.\\n" ◀\nconst c = "Be brief."',
    "A.java":
      'class A {\n  String p = "You book trains.\\n"\n    + "Today is " + LocalDate.now() ◀\n    + ". Tickets go on sale 90 days ahead.";\n}',
    "a.rb":
      "def p\n  <<~TEXT\n    You book trains.\n    Today is #{Date.today}. Tickets go on sale 90 days ahead. ◀\n  TEXT\nend",
    "a.swift": 'let p = """\nYou book trains.\nToday is \\(today). Tickets go on sale 90 days ahead. ◀\n"""',
    "a.sh": 'p="You book trains."\np="$p Today is $(date +%F). Tickets go on sale 90 days ahead." ◀',
    "a.zig": 'const a = "You book trains.";\nconst b = "Today is {s}. Tickets go on sale 90 days ahead."; ◀',
    "a.yaml": "prompt: |\n  You book trains.\n  Today is {{ today }}. Tickets go on sale 90 days ahead. ◀\n  Be brief.",
    "prompts/a.md": "You book trains.\r\nToday is <%= today %>. Tickets go on sale 90 days ahead. ◀\r\nBe brief.\r\n",
  };
  test.each(Object.entries(templates))("%s", (name, code) => {
    expect(expectBest({ [name]: code }, DATE_EDIT)).toMatchObject({ guess: false, reason: expect.stringContaining("Today is") });
  });

  test.each([
    ["a format string of punctuation", "as_of=17;", "as_of=18;", 'a = "as_of=%s;" % n ◀'],
    [
      "a script without spaces",
      "你是助手。当前时间是10点。",
      "你是助手。当前时间是11点。",
      'a = "你是助手。"\nb = f"当前时间是{hour}点。" ◀',
    ],
    [
      "another alphabet",
      "Вы помощник.\nОсталось попыток: 3",
      "Вы помощник.\nОсталось попыток: 2",
      'a = "Вы помощник."\nb = f"Осталось попыток: {n}" ◀',
    ],
  ])("%s", (_, before, after, code) => {
    expectBest({ "a.py": code }, edit("system_changed", "counter", text(before), text(after)));
  });

  test("a long list leads to its heading, though its entries stand in other files", () => {
    const entries = Array.from({ length: 30 }, (_, index) => `${"x".repeat(index + 9)}, ${"y".repeat(40 - index)}`);
    const list = (count: number) => text(`You book trains.\nStanding notes:\n${entries.slice(0, count).join("\n")}\nBe brief.`);
    const files = {
      "prompt.j2": "You book trains.\nStanding notes:\n{{ notes }} ◀\nBe brief.",
      "notes.py": entries
        .slice(0, 29)
        .map((entry) => `notes.add("${entry}")`)
        .join("\n"),
    };
    expectBest(files, edit("system_changed", "extended", list(29), list(30)));
  });

  test("a short line is found among the hundreds of a long prompt", () => {
    const rules = Array.from(
      { length: 400 },
      (_, index) => `Always keep the quiet coach rule ${index} in mind when you book.`,
    ).join("\n");
    const prompt = (date: string) => text(`${rules}\nDate: ${date}\n${rules}`);
    expectBest(
      { "prompt.tmpl": `${rules}\nDate: {{.Date}} ◀\n${rules}` },
      edit("system_changed", "date", prompt("May 1"), prompt("May 2")),
    );
  });
});

describe("text is followed from its definition to the edit", () => {
  const cleared = edit("tool_result_changed", "cleared", result("Platform 4, on time"), result("[output removed to save room]"));
  const tool = 'def board():\n    return "Platform 4, on time"';

  test("through a constant, and not to the tool that wrote the old text", () => {
    const files = {
      "words.py": 'GONE = "[output removed to save room]"',
      "tools.py": tool,
      "fit.py": lines("def fit(blocks):", "    for block in blocks[:-2]:", '        block["content"] = words.GONE ◀'),
    };
    expect(expectBest(files, cleared)).toMatchObject({ guess: false, code: 'block["content"] = words.GONE' });
    expect(locate(unmark(files).files, cleared).map(({ file }) => file)).not.toContain("tools.py");
  });

  test("through a key of a locale, in its own section", () => {
    const files = {
      "en.yml": 'agent:\n  gone: "[output removed to save room]"\nmail:\n  gone: "Your booking was cancelled"',
      "a.rb": lines("def cancel(part)", '  part["content"] = t("mail.gone")', "end"),
      "b.rb": lines("def thin(part)", '  part["content"] = t("agent.gone") ◀', "end"),
    };
    expectBest(files, cleared);
  });

  test("from a tool's definition to the condition that offers it", () => {
    const files = {
      "tools.js": lines(
        'const refund = { name: "issue_refund", description: "Give the fare back." };',
        "export function offer(booking) {",
        "  const tools = [search];",
        "  if (booking.paid) tools.push(refund); ◀",
        "  return tools;",
        "}",
      ),
    };
    expectBest(files, edit("tools_changed", "added", undefined, { name: "issue_refund", description: "Give the fare back." }));
  });

  test("retrieved context leads to its wrapper, and not to the data", () => {
    const passage = "Bicycles travel free outside the rush hour, and need a reservation on long journeys.";
    const files = {
      "kb/cycles.txt": passage,
      "ask.py": lines("def ask(question, hits):", '    return [question, f"<reference_notes>\\n{hits}\\n</reference_notes>"] ◀'),
    };
    expectBest(files, edit("reminder_removed", "block_not_stored", text(`<reference_notes>\n${passage}\n</reference_notes>`)));
  });

  test("a short passage in the code does not outrank its wrapper, and the reply is no use of either", () => {
    const files = {
      "rules.py": 'RULES = {"bikes": "Bicycles travel free."}\n\ndef find(word):\n    return RULES[word]',
      "ask.py": lines(
        "def send(messages):",
        "    return client.messages.create(messages=messages)",
        "def ask(question):",
        '    notes = f"<reference_notes>\\n{hits}\\n</reference_notes>" ◀',
        "    reply = send([notes, question])",
        "    return reply",
      ),
    };
    const sought = edit(
      "reminder_removed",
      "block_not_stored",
      text("<reference_notes>\nBicycles travel free.\n</reference_notes>"),
    );
    expect(
      toPlaces(locate(unmark(files).files, sought))
        .slice(0, 2)
        .sort(),
    ).toEqual(["ask.py:4", "ask.py:5"]);
    expect(toPlaces(locate(unmark(files).files, sought))).not.toContain("ask.py:6");
  });

  test("a cut without a marker leads to its length", () => {
    const long = "Platform 4, on time. ".repeat(20);
    const files = {
      "a.js": lines(
        "const WIDTH = 80;",
        "const ROOM = 150;",
        "const a = (s) => s.slice(0, WIDTH);",
        "const b = (s) => s.slice(0, ROOM); ◀",
      ),
    };
    const lead = expectBest(files, edit("tool_result_changed", "shortened", result(long), result(long.slice(0, 150))));
    expect(lead.reason).toBe('Through `ROOM` it reaches "150", the length that the text was cut to.');
  });
});

describe("an edit that leaves no words", () => {
  const window = edit("history_truncated", "turns", text("The first question"));
  const stripped = edit("thinking_stripped", "");
  const loop = (name: string) =>
    lines(`function ${name}(messages) {`, `  return client.messages.create({ system, messages: ${name}Recent(messages) });`, "}");

  test("is a guess, and is called one", () => {
    const lead = expectBest(
      { "a.js": lines(loop("ask"), "function askRecent(messages) {", "  return messages.slice(-8); ◀", "}") },
      window,
    );
    expect(lead).toMatchObject({ guess: true, reason: "A guess: it looks like code that cuts the history." });
  });

  test("is not in the code that shows the same history to people", () => {
    const files = {
      "a.py": lines("def recap(messages):", "    return messages[-8:]", "", "print(recap(history))"),
      "b.py": lines(
        "def fit(messages):",
        "    return messages[-8:] ◀",
        "",
        "def ask(history):",
        "    client.messages.create(messages=fit(history))",
      ),
    };
    expectBest(files, window);
  });

  test("can be a store's list of types, which never mentions thinking", () => {
    const files = {
      "a.go": lines("func show(b Block) {", '\tif b.Type == "thinking" {', "\t\treturn", "\t}", "\tfmt.Println(b.Text)", "}"),
      "store.go": 'var kept = map[string]bool{"text": true, "tool_use": true, "tool_result": true} ◀',
    };
    expectBest(files, stripped);
  });

  test("is nearest to the call that the stack shows, if two agents could make it", () => {
    const agent = (name: string) => lines(loop(name), `function ${name}Recent(messages) {`, "  return messages.slice(-8);", "}");
    const path = scratch({ "sales.js": agent("sell"), "support.js": agent("help") });
    for (const file of ["sales.js", "support.js"]) {
      const origin = { testName: null, frames: [{ file: path(file), line: 2 }] };
      expect(toPlaces(locateIn(path(), { ...window, origin }))[0]).toBe(`${file}:5`);
    }
  });

  test("is found among examples, if the call is made there or there is no other code", () => {
    const example = { "examples/ask.js": loop("ask"), "examples/fit.js": "const askRecent = (messages) => messages.slice(-8);" };
    expect(toPlaces(locate(example, window))[0]).toBe("examples/fit.js:1");
    const path = scratch({ ...example, "src/sum.js": "const a = 1;\nconst b = 2;" });
    const origin = { testName: null, frames: [{ file: path("examples/ask.js"), line: 2 }] };
    expect(toPlaces(locateIn(path(), { ...window, origin }))[0]).toBe("examples/fit.js:1");
  });

  test("can be a framework's feature, and then leads to the line that turns it on", () => {
    const files = {
      "a.js": lines("const sent = messages.filter(Boolean);", 'const kept = pruneMessages({ messages, reasoning: "all" }); ◀'),
    };
    expectBest(files, stripped);
  });

  test("a refused setting leads to the line that sets it", () => {
    const files = { "a.py": lines("client.messages.create(", "    model=MODEL,", '    tool_choice={"type": "any"}, ◀', ")") };
    expectBest(files, { ...edit("forced_tool_choice", ""), path: "tool_choice" });
  });
});

describe("a copy of the line ranks below the line itself", () => {
  test.each([
    "a/test_prompt.py",
    "a/fixtures/p.py",
    "README.md",
    "a/docs/p.rst",
    "a/build/p.py",
    "a/openai_client.py",
    "a/mailer.py",
  ])("%s", (copy) => {
    expectBest({ [copy]: DATE_LINE, "z/prompt.py": `${DATE_LINE} ◀` }, DATE_EDIT);
  });

  test("a literal with more words than the log has", () => {
    const longer = DATE_LINE.replace("Today", "Weekly summary for the station master.\\nToday");
    expectBest({ "a.py": longer, "z.py": `${DATE_LINE} ◀` }, DATE_EDIT);
  });

  test("a comment", () => {
    expectBest({ "a.py": `# ${DATE_LINE}\n${DATE_LINE} ◀` }, DATE_EDIT);
  });

  test("but build output counts if that is all there is", () => {
    expectBest({ "dist/p.js": `${DATE_LINE} ◀`, "config/old.yaml": DATE_LINE }, DATE_EDIT);
  });
});

test("unrelated code and an empty folder give no lead", () => {
  const files = { "sum.py": lines("def add(a, b):", '    """Today we add."""', "    return a + b") };
  for (const sought of [DATE_EDIT, edit("thinking_stripped", ""), edit("history_truncated", "turns")]) {
    expect(locate(files, sought)).toEqual([]);
    expect(locate({}, sought)).toEqual([]);
  }
});

test("ten thousand lines of other code, with the same words and slices, hide nothing", () => {
  const other = lines("def wrap(messages, maxlen):", "    # It is as it is.", "    return format(messages[-maxlen:])", "").repeat(
    400,
  );
  const files = {
    ...Object.fromEntries([..."abcdefghi"].map((name) => [`post/${name}.py`, other])),
    "agent/prompt.j2": "You book trains for the members of a club.\nIt is {{ today }}.",
    "agent/loop.py": lines("def ask(turns):", '    turns.append({"role": "assistant", "content": run(turns)})'),
    "agent/fit.py": lines("def last(history):", "    return history[len(history) - 8:]"),
  };
  const prompt = (day: string) => text(`You book trains for the members of a club.\nIt is ${day}.`);
  expect(toPlaces(locate(files, edit("system_changed", "date", prompt("May 1"), prompt("May 2"))))[0]).toBe("agent/prompt.j2:2");
  expect(toPlaces(locate(files, edit("history_truncated", "turns")))[0]).toBe("agent/fit.py:2");
});

test("there are at most three leads", () => {
  const files = Object.fromEntries([..."abcde"].map((name) => [`${name}.py`, DATE_LINE]));
  expect(locate(files, DATE_EDIT)).toHaveLength(3);
});

test("no part of a secret is in a lead, wherever a long line is cut", () => {
  const secret = "zq7-".repeat(15);
  const mask = (words: string) => words.replaceAll(secret, "[secret]");
  const half = `Sign in with ${secret.slice(0, 40)}`;
  for (const padding of [0, 110]) {
    const path = scratch({ "a.py": `P = ${" ".repeat(padding)}f"Sign in with ${secret} on {day}"` });
    const leads = locateIn(path(), edit("system_changed", "reworded", text(`${half} 1`), text(`${half} 2`)), mask);
    expect(leads).toHaveLength(1);
    expect(JSON.stringify(leads)).not.toContain("zq7");
  }
});

test.each([
  ["cache_marker_left_behind", 3],
  ["cache_marker_missing", 4],
  ["cache_parallel_writes", 7],
])("%s leads to the code that decides it", (cause, line) => {
  const agent = lines(
    "async function ask(question) {",
    "  const block = { type: 'text', text: RULES };",
    "  block.cache_control = { type: 'ephemeral' };",
    "  return client.messages.create({ model, system: [block], messages: [question] });",
    "}",
    "",
    "await Promise.all(questions.map(ask));",
  );
  expect(toPlaces(locate({ "agent.ts": agent }, edit(cause, "")))[0]).toBe(`agent.ts:${line}`);
});
