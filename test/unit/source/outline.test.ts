import fc from "fast-check";
import { expect, test } from "vitest";
import { Codebase } from "@/lib/source/code/codebase";
import { readDefinition } from "@/lib/source/code/outline";

const index = (lines: string[]) => new Codebase([{ path: "a", role: "code", isProgram: true, lines }]);

test.each([
  "def fit(self, turns):",
  "  defp fit(turns) do",
  "def self.fit(turns)",
  "func (a *Agent) fit(turns []Turn) []Turn {",
  "pub async fn fit(&mut self) -> Vec<Turn> {",
  "private fun <T> List<T>.fit(n: Int) = takeLast(n)",
  "export default async function fit(turns) {",
  "export const fit = async (turns: Turn[]): Promise<Turn[]> => {",
  "exports.fit = function (turns) {",
  "module.exports = async function fit(turns) {",
  "private static List<Map<String, Object>> fit(List<Turn> turns) throws IOException {",
  "public async Task<Turn[]> fit(Turn[] turns)",
  "async fit(turns) {",
  "local function M.fit(turns)",
  "sub fit ($self) {",
  "fit() {",
])("%s defines a function", (line) => {
  expect(readDefinition(line, true)).toEqual({ name: "fit", type: "function" });
});

test.each([
  "const fit = 3;",
  "fit: int = 3",
  "fit := 3",
  '"fit": 3,',
  "'fit' => 3,",
  "private static final int fit = 3;",
  "@fit 3",
])("%s defines a value", (line) => {
  expect(readDefinition(line, true)).toEqual({ name: "fit", type: "value" });
});

test.each(["if (fit(turns)) {", "for (const turn of turns) {", "return fit(turns);", "fit(turns);", "else:", "fit == 3"])(
  "%s defines nothing",
  (line) => {
    expect(readDefinition(line, true)).toBeUndefined();
  },
);

test("a string at the margin and a long list of parameters stay in their function", () => {
  const codebase = index([
    "class Desk {",
    "  async brief(",
    "    day,",
    "  ) {",
    "    return `One",
    "two`;",
    "  }",
    "  other() {",
    "  }",
    "}",
  ]);
  expect([4, 5, 7].map((line) => codebase.getUnit(line))).toMatchObject([
    { name: "brief", owner: "Desk", first: 1, last: 6 },
    { name: "brief" },
    { name: "other" },
  ]);
  expect([4, 5].map((line) => codebase.isCode(line))).toEqual([true, false]);
});

test("however a file is written, each line lies within its unit", () => {
  const pieces = fc.constantFrom(
    "  ",
    "\t",
    "def a",
    "class B",
    "(",
    ")",
    "{",
    "}",
    "`",
    '"""',
    "<<END",
    "END",
    "x = [[",
    "]]",
    "# ",
    "end",
  );
  const files = fc.array(
    fc.array(pieces, { maxLength: 5 }).map((line) => line.join("")),
    { maxLength: 12 },
  );
  fc.assert(
    fc.property(files, (lines) => {
      const codebase = index(lines);
      for (const line of lines.keys()) {
        expect(codebase.getUnit(line).first).toBeLessThanOrEqual(line);
        expect(codebase.getUnit(line).last).toBeGreaterThanOrEqual(line);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
