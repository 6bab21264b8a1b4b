import type { JsonObject } from "@/lib/base/json";
import type { Chore } from "./chores";

/** The sample agent's system prompt and tools, and the output of those tools. */

const AREAS = ["auth", "cart", "catalog", "checkout", "inventory", "orders", "payments", "reports", "shipping"];
const FILES = ["errors", "events", "handlers", "queries", "routes", "schema", "service", "types"];
const MODULES = AREAS.flatMap((area) => FILES.map((file) => `${area}/${file}`));

export function buildSystemPrompt(environment: string[]): string {
  return [
    "This is a synthetic sample. Prefixscope generated it, and no model or person wrote any turn of it.",
    "",
    "You are a coding agent in the repository of a web shop.",
    "Read the code before you change it. Reproduce a bug with a test first, and make the smallest change that fixes it.",
    "Run independent tool calls together. Run the tests and the type checker before you report back.",
    "",
    "# Environment",
    "Working directory: /srv/shop",
    ...environment,
    "",
    "# Files",
    ...MODULES.flatMap((module) => [`src/${module}.ts`, `test/${module}.test.ts`]),
  ].join("\n");
}

function defineTool(name: string, description: string, ...fields: string[]): JsonObject {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  return { name, description, input_schema: { type: "object", properties, required: fields } };
}

export const TOOLS = [
  defineTool("grep", "Searches the repository for a regular expression and prints the matching lines.", "pattern"),
  defineTool("read_file", "Prints a file with line numbers.", "path"),
  defineTool("edit_file", "Replaces the one occurrence of `before` in a file with `after`.", "path", "before", "after"),
  defineTool("bash", "Runs a shell command in the working directory and prints its output.", "command"),
];

export const TRACKER_TOOL = defineTool("tracker_search", "Searches the issue tracker.", "query");
export const METRICS_TOOL = defineTool("metrics_query", "Reads a production metric over a period.", "metric", "period");

export function numberLines(text: string): string {
  return text
    .split("\n")
    .map((line, index) => `${String(index + 1).padStart(4)}  ${line}`)
    .join("\n");
}

export function makeGrepOutput({ symbol, module, source }: Chore): string {
  const [area, file] = module.split("/");
  return [
    `src/${module}.ts:1:${source.split("\n")[0]}`,
    `src/${area}/service.ts:4:import { ${symbol} } from "./${file}";`,
    `test/${module}.test.ts:2:import { ${symbol} } from "@/${module}";`,
  ].join("\n");
}

export function makeTestSource({ symbol, module, test }: Chore): string {
  return `import { describe, it } from "vitest";
import { ${symbol} } from "@/${module}";
import { replay } from "../scenarios";

describe("${symbol}", () => {
  it("handles the ordinary case", () => replay(${symbol}, "${module}/ordinary"));
  it.skipIf(!process.env.KNOWN_BUGS)("${test}", () => replay(${symbol}, "${module}/reported"));
});`;
}

export function makeTestOutput({ symbol, module, test, failure }: Chore, passes: boolean): string {
  const path = `test/${module}.test.ts`;
  return passes
    ? ` ✓ ${path} (2 tests)\n\n Tests  2 passed (2)`
    : ` FAIL  ${path} > ${symbol} > ${test}\nAssertionError: ${failure}\n ❯ ${path}:7:5\n\n Tests  1 failed | 1 passed (2)`;
}

export function makeSuiteOutput(random: () => number): string {
  const lines = MODULES.map((module) => ` ✓ test/${module}.test.ts ${Math.round(4 + random() * 90)}ms`);
  return `${lines.join("\n")}\n\n Test Files  ${lines.length} passed (${lines.length})`;
}
