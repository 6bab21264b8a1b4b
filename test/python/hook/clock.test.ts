import { expect, test } from "vitest";
import { runUnderTest } from "@/test/support/test-command";
import { pythonProgram } from "./program";

const IMPORTS = "import time; from datetime import date, datetime, timezone; from zoneinfo import ZoneInfo";

test.each([
  ["date.today()", "current"],
  ["date.today()", "older"],
  ["datetime.today().date()", "current"],
  ["datetime.now().strftime('%A')", "current"],
  ["datetime.now(ZoneInfo('Asia/Tokyo')).date()", "current"],
  ["datetime.utcnow().date()", "older"],
  ["date.fromtimestamp(time.time())", "current"],
  ["time.strftime('%d %B %Y')", "current"],
  ["time.gmtime().tm_yday", "current"],
  ["time.ctime()[:10]", "older"],
] as const)("%s (%s) fails when it is rendered again, and passes when it is frozen", async (expression, environment) => {
  const run = (lines: string) => runUnderTest([], pythonProgram([IMPORTS, lines], environment), { TZ: "America/Los_Angeles" });
  const [again, frozen] = await Promise.all([
    run(`converse(system=lambda: "Today is " + str(${expression}))`),
    run(`today = str(${expression})\nconverse(system=lambda: "Today is " + today)`),
  ]);
  expect(again.stdout).toContain("BREAK system_changed");
  expect(frozen.stdout).not.toContain("A new day");
  expect([again.code, frozen.code], frozen.output).toEqual([1, 0]);
});

test.each(["current", "older"] as const)(
  "dates stay dates, and signing and logging keep the real time (%s)",
  async (environment) => {
    const program = pythonProgram(
      [
        IMPORTS,
        "import logging, pickle, pydantic, sqlite3; from botocore.compat import get_current_datetime",
        "converse()",
        "real = logging.makeLogRecord({}).created",
        "assert time.time() - real > 86400 and abs(get_current_datetime(False).timestamp() - real) < 60",
        "assert logging.Formatter('%(asctime)s').format(logging.makeLogRecord({}))",
        "class Event(pydantic.BaseModel): at: datetime = pydantic.Field(default_factory=datetime.now)",
        "assert type(Event().at) is datetime and Event().at.date() == date.today()",
        "assert type(pickle.loads(pickle.dumps(datetime.now()))) is datetime and pickle.loads(pickle.dumps(time.time)) is time.time",
        "assert pickle.loads(pickle.dumps(datetime.now))().date() == date.today()",
        "sqlite3.connect(':memory:').execute('select ?', [datetime.now()])",
        "assert time.strftime('%Y', time.gmtime(0)) == '1970'",
      ],
      environment,
    );
    const { code, output } = await runUnderTest([], program);
    expect(code, output).toBe(0);
  },
);

test("today's date in a Python that runs without the hook keeps the run from passing", async () => {
  const [python, ...args] = pythonProgram([IMPORTS, "converse(system=lambda: f'Today is {date.today():%B %d, %Y}')"]);
  const { code, stdout } = await runUnderTest([], [python, "-I", ...args]);
  expect(stdout).toContain("Failed: the system prompt holds today's date");
  expect(code).toBe(1);
});
