import { expect, test } from "vitest";
import { scratch } from "@/test/support/scratch";
import { nodeProgram, runUnderTest, withoutHook } from "@/test/support/test-command";

const rendering = (expression: string) => nodeProgram(`await converse({ system: () => "Today is " + ${expression} })`);
const freezing = (expression: string) =>
  nodeProgram(`const today = ${expression}; await converse({ system: () => "Today is " + today })`);
const ISO_DAY = "new Date().toISOString().slice(0, 10)";

test.each([
  [ISO_DAY, "Pacific/Kiritimati"],
  ["new Date().toDateString()", "America/Los_Angeles"],
  ["new Date(Date.now()).getDate()", "UTC"],
  ["Date().slice(0, 15)", "UTC"],
  ['new Date().toLocaleString("en", { month: "long", year: "numeric" })', "UTC"],
  ["new Date().toISOString().slice(0, 7)", "UTC"],
  ['new Intl.DateTimeFormat("en", { dateStyle: "full", timeZone: "Asia/Tokyo" }).format()', "UTC"],
  ["new Intl.DateTimeFormat().formatToParts()[2].value", "UTC"],
  ["new (class extends Date {})().toDateString()", "UTC"],
  [
    'process.getBuiltinModule("vm").runInContext("new Date().toDateString()", process.getBuiltinModule("vm").createContext())',
    "UTC",
  ],
])("%s fails when it is rendered again in %s, and passes when it is frozen", async (expression, TZ) => {
  const [again, frozen] = await Promise.all([rendering, freezing].map((make) => runUnderTest([], make(expression), { TZ })));
  expect(again.stdout).toContain("BREAK system_changed");
  expect(frozen.stdout).not.toContain("A new day");
  expect([again.code, frozen.code], frozen.output).toEqual([1, 0]);
});

test("each conversation of a run crosses a midnight", async () => {
  const program = nodeProgram(`await converse(); await converse({ system: () => ${ISO_DAY} });`);
  expect((await runUnderTest([], program)).stdout).toContain("BREAK system_changed");
});

test("the clock is shared by a command's processes, so a resumed conversation shows its date and covers a resume", async () => {
  const saved = JSON.stringify(scratch()("saved.json"));
  const inTwoProcesses = (system: string) => {
    const program = nodeProgram(`import fs from "node:fs";
      const messages = process.env.RESUME ? JSON.parse(fs.readFileSync(${saved})) : [];
      const system = ${system};
      fs.writeFileSync(${saved}, JSON.stringify(await converse({ system: () => system, messages, count: 2 })));`);
    return ["sh", "-c", '"$@" && RESUME=1 "$@"', "sh", ...program];
  };
  expect((await runUnderTest([], inTwoProcesses(ISO_DAY))).stdout).toContain("BREAK system_changed");
  expect((await runUnderTest(["--cover", "resume"], inTwoProcesses('"Be brief."'))).code).toBe(0);
  expect((await runUnderTest(["--cover", "resume"], nodeProgram("await converse()"))).code).toBe(1);
});

test("dates stay dates, and code that signs requests keeps the real time", async () => {
  const signer = scratch({ "node_modules/@smithy/signer/index.cjs": "exports.now = () => Date.now();" });
  const program = nodeProgram(`import assert from "node:assert"; import fs from "node:fs";
    const { now } = await import(${JSON.stringify(signer("node_modules/@smithy/signer/index.cjs"))});
    await converse();
    const real = performance.timeOrigin + performance.now();
    assert(Math.abs(now() - real) < 60_000 && Date.now() - real > 86_400_000);
    for (const date of [new Date(), fs.statSync(".").mtime, structuredClone(new Date())]) assert(date instanceof Date && date.constructor === Date);
    assert.deepStrictEqual([new Date(0).getTime(), Date.UTC(1970), Date.name, new Date(undefined).getTime()], [0, 0, "Date", NaN]);
    assert.match(new Error("x").stack, /^Error: x\\n +at .*\\n +at /);`);
  const { code, output } = await runUnderTest([], program);
  expect(code, output).toBe(0);
});

test("--real-clock leaves the clock alone, and says that a new day is untested", async () => {
  const { code, stdout } = await runUnderTest(["--real-clock"], rendering("new Date().getFullYear()"));
  expect(stdout).toMatch(/- A new day \(new_day\)\. .* Leave out --real-clock/);
  expect(code).toBe(0);
  expect((await runUnderTest(["--real-clock", "--cover", "new_day"], nodeProgram("await converse()"))).code).toBe(1);
});

test.each([
  ["a program with no hook", withoutHook(freezing(ISO_DAY))],
  ["the weekday of a program with no hook", withoutHook(freezing('new Date().toLocaleString("en", { weekday: "long" })'))],
  ["a shell command", freezing('process.getBuiltinModule("child_process").execSync("LC_ALL=C date")')],
])("today's date from %s keeps the run from passing until it is settled", async (_, command) => {
  const { code, stdout } = await runUnderTest([], command);
  expect(stdout).toMatch(/Failed: the system prompt holds today's date \("[\w -]+"\).*add --date-is-frozen/s);
  expect(code).toBe(1);
  const settled = await runUnderTest(["--date-is-frozen"], command);
  expect(settled.stdout).toContain("- A new day");
  expect(settled.code).toBe(0);
});

test("a program with no hook passes with another day in its prompt", async () => {
  expect((await runUnderTest([], withoutHook(rendering('"2020-02-02"')))).code).toBe(0);
});

test("a timeout that the jump sets off is explained", async () => {
  const program = nodeProgram(
    "const start = Date.now(); await converse(); process.exitCode = Date.now() - start > 600_000 ? 9 : 0",
  );
  expect((await runUnderTest([], program)).stdout).toMatch(/exited with 9\.\nThe agent's clock jumped .* add --real-clock/);
});
