import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CAUSES, findRecipeTopics } from "@/lib/engine";
import CODE from "@/lib/recipes/code.json";
import { collectClues, detectSender, FRAMEWORK_IDS, MANIFESTS } from "@/lib/recipes/frameworks";
import { LANGUAGES } from "@/lib/recipes/manifest";
import { findRecipes } from "@/lib/recipes/recipes";
import { cutRecipes } from "@/scripts/cut-recipes.js";
import { Agent, changeDate } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { scratch } from "@/test/support/scratch";

const WITH_PROGRAMS = FRAMEWORK_IDS.filter((id) => MANIFESTS[id].programs);

test("the code that is shown is the code that runs", () => {
  expect(CODE, "Run: npm run recipes").toEqual(cutRecipes(MANIFESTS, LANGUAGES));
});

test.each(WITH_PROGRAMS)("%s has a breaking and a fixed program for each topic of its manifest, and no others", (framework) => {
  const { language, topics } = MANIFESTS[framework];
  const { extension } = LANGUAGES[language];
  const expected = Object.keys(topics).flatMap((topic) => [`${topic}.breaks.${extension}`, `${topic}.fixed.${extension}`]);
  const programs = readdirSync(`test/recipes/${framework}`).filter((name) => /\.(breaks|fixed)\./.test(name));
  expect(programs.sort()).toEqual(expected.sort());
});

test("a Python framework with a single topic needs only a manifest and its programs", () => {
  const program = [
    "import json",
    "from acme import (",
    "    Agent,",
    ")",
    "from scenario import MODEL",
    "",
    "# #region shown",
    "agent = Agent(MODEL)",
    "# #endregion",
    "agent.run()",
  ];
  const path = scratch({
    "recipes/acme/tools.fixed.py": program.join("\n"),
    "python/environments/current.yml": "dependencies:\n  - acme-core=9\n  - acme=1.2.3\n",
  });
  const acme = {
    language: "python",
    programs: { packages: ["acme"] },
    topics: { tools: { feature: "`Agent.tools`", advice: "Declare every tool at the start." } },
  };
  const cut = cutRecipes({ acme }, LANGUAGES, path("recipes"));
  expect(cut.acme).toEqual({
    ranOn: "acme 1.2.3",
    code: { tools: "import json\nfrom acme import (\n    Agent,\n)\n\nagent = Agent(MODEL)" },
  });

  MANIFESTS.acme = acme;
  CODE.acme = cut.acme;
  onTestFinished(() => {
    delete MANIFESTS.acme;
    delete CODE.acme;
  });
  expect(findRecipes({ recipeTopics: ["pruning", "tools"] }, "acme")).toMatchObject([{ topic: "tools", ranOn: "acme 1.2.3" }]);
});

test("a cause's recipes name only its own kinds", () => {
  for (const { kinds = [], recipes } of Object.values(CAUSES))
    expect(["", ...kinds.map(({ id }) => id)]).toEqual(expect.arrayContaining(Object.keys(recipes)));
});

test("an edit that took text out on purpose has no recipe, nor has a harmless one", () => {
  for (const cause of Object.keys(CAUSES))
    for (const kind of ["secret_removed", "redacted", "excised"])
      expect(findRecipeTopics({ cause, kind, severity: "break" })).toEqual([]);
  expect(findRecipeTopics({ cause: "system_changed", kind: "date", severity: "note" })).toEqual([]);
});

test.each(WITH_PROGRAMS.filter((id) => MANIFESTS[id].topics.context))(
  "on %s, retrieved text is never sent as an instruction",
  (framework) => {
    const recipeTopics = findRecipeTopics({ cause: "reminder_removed", kind: "not_stored", severity: "break" });
    const [{ code }] = findRecipes({ recipeTopics }, framework);
    expect(code).toContain("retrieve(");
    expect(code).not.toMatch(/role"?: "system"|SystemMessage/);
  },
);

test.each([
  ["claude-fable-5-1", false],
  ["claude-sonnet-4-5", true],
])("on %s, a recipe warns of what the model does not take: %s", async (model, warns) => {
  const { view } = await judge(new Agent({ model }).turn().edit(changeDate).turn());
  const [{ cautions }] = findRecipes(
    view.findings.find(({ cause }) => cause === "system_changed"),
    "ai-sdk",
  );
  expect(cautions[0].startsWith("This recipe uses system-role messages")).toBe(warns);
});

test.each([
  ["no headers", null, ["model", "stream", "max_tokens", "messages"]],
  ["the plain SDK", { "user-agent": "Anthropic/JS 1.25.0" }, ["model", "max_tokens", "system", "messages", "stream"]],
])("no framework is told from %s", (_, headers, keys) => {
  const body = Object.fromEntries(keys.map((key) => [key, null]));
  expect(detectSender(collectClues({ format: "jsonl", url: null, headers }, body))).toEqual({});
});
