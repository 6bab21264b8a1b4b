import { expect, test } from "vitest";
import { toSafeJson, toSafeLine } from "@/lib/cli/shared/terminal";

test("text from a log cannot be a workflow command", () => {
  expect(toSafeLine("  ::error::a")).toBe("  \\u003a:error::a");
  expect(toSafeLine("see ##[error]a")).toBe("see \\u0023#[error]a");
  expect(toSafeLine("std::map::at ## [1]")).toBe("std::map::at ## [1]");
});

test("JSON keeps its value when a workflow command is escaped", () => {
  const safe = toSafeJson(JSON.stringify({ text: "\\##[error]a" }));
  expect([safe.includes("##["), JSON.parse(safe)]).toEqual([false, { text: "\\##[error]a" }]);
});
