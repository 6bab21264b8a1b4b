import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { groupBy } from "@/lib/base/maps";
import { capitalise, formatInteger } from "@/lib/base/words";
import { CAUSE_NAMES, CAUSES } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { Agent } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

/** Holds the tables in the docs to the code. `npm run test:unit -- docs -u` writes those of models and prices. */

const MODELS = [...BUILT_IN_MODELS.rules];
const ON_MISMATCH = { always: "400", newer_accounts: "400 or let through", none: "no check" };

const tablesIn = (doc: string) => readFileSync(doc, "utf8").match(/(^\|.*\n)+/gm);
const cellsOf = (table: string) =>
  table
    .trim()
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
const rowsUnder = (doc: string, heading: string) =>
  tablesIn(doc)
    .map(cellsOf)
    .flatMap(([head, , ...rows]) => (head[0] === heading ? rows : []));

/** "Opus 5.5, 5; Haiku 4.5" */
function named(ids: string[]) {
  const families = groupBy(
    ids.map((id) => id.split("-").slice(1)),
    ([family]) => capitalise(family),
  );
  return [...families]
    .map(([family, own]) => `${family} ${own.map(([, ...version]) => version.join(".")).join(", ")}`)
    .join("; ");
}

/** Models with the same cells share a row. */
async function expectTable(doc: string, head: string[], entries: [id: string, ...cells: string[]][]) {
  const groups = [...groupBy(entries, ([, ...cells]) => cells.join()).values()];
  const rows = [head, ...groups.map((group) => [named(group.map(([id]) => id)), ...group[0].slice(1)])];
  const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.toSpliced(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  const table = lines.map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |\n`).join("");
  const stale = tablesIn(doc).filter((text) => cellsOf(text)[0][0] === "Model");
  expect(stale).toHaveLength(1);
  await expect(readFileSync(doc, "utf8").replace(stale[0], table)).toMatchFileSnapshot(resolve(doc));
}

test("the rules list each cause once, with its severity", () => {
  const listed = Object.entries({ Cause: "break", Check: "lint", Note: "note" }).flatMap(([heading, usual]) =>
    rowsUnder("docs/rules.md", heading).flatMap(([cell]) =>
      cell.match(/(?<=`)\w+(?=`)/g).map((cause) => `${cause} ${/\((\w+)\)/.exec(cell)?.[1] ?? usual}`),
    ),
  );
  expect(listed.sort()).toEqual(CAUSE_NAMES.map((cause) => `${cause} ${CAUSES[cause].severity}`).sort());
});

test("the table of models is the code's", () =>
  expectTable(
    "docs/rules.md",
    ["Model", "Mismatch with the field unset", "Tied to the account", "Default effort", "Also reads"],
    MODELS.map(([id, { check, tiedToAccount, defaultEffort, reads, legacy, caveat }]) => [
      id,
      `${ON_MISMATCH[check]}${legacy ? " (legacy)" : ""}${caveat ? " †" : ""}`,
      tiedToAccount ? "yes" : "no",
      defaultEffort,
      named(reads.filter((other) => other !== id)),
    ]),
  ));

test("the table of prices is the code's", () => {
  const usd = ({ input, cacheRead, output }) => [input, cacheRead, output].map((price) => price.toFixed(2));
  return expectTable(
    "docs/cost.md",
    ["Model", "Prompt tokens", "Input", "Cache read", "Output"],
    MODELS.flatMap(([id, { price, longPrompt }]) =>
      !price
        ? []
        : longPrompt
          ? [
              [id, `up to ${formatInteger(longPrompt.aboveTokens)}`, ...usd(price)],
              [id, "more", ...usd(longPrompt.price)],
            ]
          : [[id, "any", ...usd(price)]],
    ),
  );
});

test("the published increases are those that the estimates use", async () => {
  const { whatIf } = (await judge(new Agent().turns(3))).report.cost;
  const shown = ({ increase, range }) => (range ? "not published" : `${(100 * increase).toFixed(1)}%`);
  expect(rowsUnder("docs/cost.md", "Thinking dropped").map((row) => row.slice(1))).toEqual(
    ["once", "everyTurn"].map((loss) => whatIf.map((row) => shown(row[loss]))),
  );
});
