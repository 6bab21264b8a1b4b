import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { SourceLocator } from "@/lib/source/locator";
import { scratch } from "@/test/support/scratch";
import { DATE_EDIT, DATE_LINE, edit, locate, locateIn, toPlaces } from "./locate";

const listFiles = (leads) => leads.map(({ file }) => file).sort();

describe(".gitignore", () => {
  test("is followed in every folder, and a nearer rule wins", () => {
    const files = {
      ".gitignore": "*.gen.py\r\ncache/\r\n/top.py\r\n",
      "lib/.gitignore": "!keep.gen.py\nlocal.py",
      ...Object.fromEntries(
        ["a.gen.py", "cache/b.py", "top.py", "lib/top.py", "lib/keep.gen.py", "lib/local.py"].map((name) => [name, DATE_LINE]),
      ),
    };
    expect(listFiles(locate(files, DATE_EDIT))).toEqual(["lib/keep.gen.py", "lib/top.py"]);
  });

  test("of the repository applies to a folder in it, unless that folder is itself ignored", () => {
    const path = scratch({
      ".git/HEAD": "",
      ".gitignore": "old.py\nthird/",
      "app/old.py": DATE_LINE,
      "app/new.py": DATE_LINE,
      "third/pkg/p.py": DATE_LINE,
    });
    expect(listFiles(locateIn(path("app"), DATE_EDIT))).toEqual(["new.py"]);
    expect(listFiles(locateIn(path("third/pkg"), DATE_EDIT))).toEqual(["p.py"]);
  });
});

test.each([
  [".env", DATE_LINE],
  ["config/.env.production", DATE_LINE],
  ["secrets.yml", DATE_LINE],
  ["calls.jsonl", DATE_LINE],
  ["a.sarif", DATE_LINE],
  ["report.json", `{"blocksLost": 2,\n"was": "Today is 2026-05-01. Tickets go on sale 90 days ahead."}`],
  ["thread.json", `{"signature": "x",\n"text": "Today is 2026-05-01. Tickets go on sale 90 days ahead."}`],
  ["binary", `\0\n${DATE_LINE}`],
  ["bundle.js", `${DATE_LINE};${"x=1;".repeat(5000)}`],
  ["node_modules/left-pad/index.js", DATE_LINE],
])("%s is never quoted", (name, content) => {
  expect(locate({ [name]: content }, DATE_EDIT)).toEqual([]);
});

test("a prompt of one long paragraph is not taken for minified code", () => {
  const prompt = `${"Be kind. ".repeat(150)}Today is {today}. Tickets go on sale 90 days ahead.`;
  expect(listFiles(locate({ "prompt.txt": prompt }, DATE_EDIT))).toEqual(["prompt.txt"]);
});

test("the log itself is not searched, whatever its name", () => {
  const path = scratch({ "calls.txt": DATE_LINE });
  expect(locateIn(path(), DATE_EDIT)).toHaveLength(1);
  expect(new SourceLocator(path(), [path("calls.txt")]).locate(DATE_EDIT, String)).toEqual([]);
});

test("a link does not lead out of the folder, but the folder may be a link", () => {
  const path = scratch({ "outside/p.py": DATE_LINE, "repo/own.py": DATE_LINE });
  symlinkSync(path("outside"), path("repo/folder"));
  symlinkSync(path("outside/p.py"), path("repo/file.py"));
  symlinkSync(path("repo"), path("alias"));
  expect(listFiles(locateIn(path("alias"), DATE_EDIT))).toEqual(["own.py"]);
});

test("a byte-order mark and Windows line ends change nothing", () => {
  const leads = locate({ "p.py": `\ufeff${DATE_LINE}\r\nx = 1\r\n` }, DATE_EDIT);
  expect(leads).toEqual(locate({ "p.py": `${DATE_LINE}\nx = 1\n` }, DATE_EDIT));
  expect(leads[0].code).toBe(DATE_LINE);
});

describe("libraries", () => {
  const stripped = edit("thinking_stripped", "");
  const STRIPS = 'function convert(message) {\n  return message.content.filter((block) => block.type !== "thinking");\n}';
  const manifest = (...names: string[]) => JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, "1"])) });
  const installed = {
    ".gitignore": "node_modules",
    "package.json": manifest("loops", "unused", "lists", "@anthropic-ai/sdk", "prefixscope"),
    "index.js": ["loops/run", "lists", "@anthropic-ai/sdk", "prefixscope"].map((name) => `import "${name}";`).join("\n"),
    "node_modules/unused/package.json": manifest("@anthropic-ai/sdk"),
    "node_modules/unused/convert.js": STRIPS,
    "node_modules/loops/package.json": manifest("@anthropic-ai/sdk"),
    "node_modules/loops/dist/convert.js": STRIPS,
    "node_modules/loops/dist/convert.cjs": STRIPS,
    "node_modules/lists/package.json": manifest(),
    "node_modules/lists/convert.js": STRIPS,
    "node_modules/@anthropic-ai/sdk/package.json": manifest(),
    "node_modules/@anthropic-ai/sdk/convert.js": STRIPS,
    "node_modules/prefixscope/package.json": manifest("@anthropic-ai/sdk"),
    "node_modules/prefixscope/convert.js": STRIPS,
  };

  test("only one that stands between the code and Claude is searched, and only one copy of its files", () => {
    expect(locate(installed, stripped)).toMatchObject([
      { file: "node_modules/loops/dist/convert.js", line: 2, dependency: "loops" },
    ]);
  });

  test("the same line in the repository's own code comes first", () => {
    expect(toPlaces(locate({ ...installed, "own.js": STRIPS }, stripped))[0]).toBe("own.js:2");
  });

  test("none is searched if the edit's text is the repository's", () => {
    const files = {
      ...installed,
      "p.py": DATE_LINE,
      "node_modules/loops/prompt.js": `// system prompt\nconst systemPrompt = 1;\n${DATE_LINE}`,
    };
    expect(listFiles(locate(files, DATE_EDIT))).toEqual(["p.py"]);
    expect(listFiles(locate({ ...files, "p.py": "" }, DATE_EDIT))).toEqual(["node_modules/loops/prompt.js"]);
  });

  test("any package on the call's stack is one", () => {
    const path = scratch(installed);
    const origin = { testName: null, frames: [{ file: path("node_modules/lists/convert.js"), line: 2 }] };
    expect(locateIn(path(), { ...stripped, origin })[0]).toMatchObject({ dependency: "lists" });
  });

  test("in a Python environment, they are known by what they require", () => {
    const site = ".venv/lib/python3.12/site-packages";
    const strips = 'def convert(message):\n    return [block for block in message["content"] if block["type"] != "thinking"]';
    const files = {
      "run.py": "from loops.run import start\nimport lists",
      ".venv/pyvenv.cfg": "",
      [`${site}/loop_kit-1.0.dist-info/METADATA`]: "Name: loop-kit\nRequires-Dist: anthropic>=1",
      [`${site}/loop_kit-1.0.dist-info/RECORD`]: "loops/__init__.py,,\nloops/convert.py,,",
      [`${site}/loops/convert.py`]: strips,
      [`${site}/lists-1.0.dist-info/METADATA`]: "Name: lists",
      [`${site}/lists/convert.py`]: strips,
    };
    expect(locate(files, stripped)).toMatchObject([{ file: `${site}/loops/convert.py`, dependency: "loop_kit" }]);
  });

  test("vendored ones are known by their names", () => {
    const files = { "vendor/example.org/langchaingo/convert.js": STRIPS, "vendor/example.org/lists/convert.js": STRIPS };
    expect(locate(files, stripped)).toMatchObject([{ dependency: "langchaingo" }]);
  });
});
