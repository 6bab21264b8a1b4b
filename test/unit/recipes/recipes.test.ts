import { expect, test } from "vitest";
import { CAUSES } from "@/lib/engine";
import CODE from "@/lib/recipes/code.json";
import { FRAMEWORK_IDS, frameworkOf } from "@/lib/recipes/frameworks";
import { recipesFor } from "@/lib/recipes/recipes";
import { HABITS, topicsOf } from "@/lib/recipes/topics";
import { cutRecipes } from "@/scripts/cut-recipes.js";
import { Agent, changeDate } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

test("the code that is shown is the code that runs", () => {
  expect(CODE, "Run: npm run recipes").toEqual(cutRecipes());
});

test("every habit names a cause and kinds that exist", () => {
  for (const [cause, kinds] of HABITS)
    expect(["", ...CAUSES[cause].kinds.map(({ id }) => id)]).toEqual(expect.arrayContaining(kinds.split(" ")));
});

test("an edit that took text out on purpose has no recipe, nor has a harmless one", () => {
  for (const cause of Object.keys(CAUSES))
    for (const kind of ["secret_removed", "redacted", "excised"])
      expect(topicsOf({ cause, kind, severity: "break" })).toEqual([]);
  expect(topicsOf({ cause: "system_changed", kind: "date", severity: "note" })).toEqual([]);
});

test.each(FRAMEWORK_IDS)("on %s, retrieved text is never sent as an instruction", (framework) => {
  const [{ code }] = recipesFor({ cause: "reminder_removed", kind: "not_stored", severity: "break" }, framework);
  expect(code).toContain("retrieve(");
  expect(code).not.toMatch(/role: "system"|SystemMessage/);
});

test.each([
  ["claude-fable-5-1", false],
  ["claude-sonnet-4-5", true],
])("on %s, a recipe warns of what the model does not take: %s", async (model, warns) => {
  const { view } = await judge(new Agent({ model }).turn().edit(changeDate).turn());
  const [{ cautions }] = recipesFor(
    view.findings.find(({ cause }) => cause === "system_changed"),
    "ai-sdk",
  );
  expect(cautions[0].startsWith("This code uses system-role messages")).toBe(warns);
});

test.each([
  ["no headers", null, ["model", "stream", "max_tokens", "messages"]],
  ["the plain SDK", { "user-agent": "Anthropic/JS 1.25.0" }, ["model", "max_tokens", "system", "messages", "stream"]],
  ["Python's tool runner", { "user-agent": "Anthropic/Python 1.2.0", "x-stainless-helper": "BetaToolRunner" }, ["model"]],
])("no framework is told from %s", (_, headers, keys) => {
  expect(frameworkOf({ format: "jsonl", headers }, Object.fromEntries(keys.map((key) => [key, null])))).toBeUndefined();
});
