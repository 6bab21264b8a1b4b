import fc from "fast-check";
import { expect, test } from "vitest";
import { LimitError } from "@/lib/log/limits";
import { FORMAT_FILES, PLAIN_LOG } from "@/test/support/formats";
import { read, zipOf } from "@/test/support/read";
import { IS_THOROUGH } from "@/test/support/thoroughness";

const SHAPES = [...Object.values(FORMAT_FILES).flatMap(Object.values), { log: await zipOf({ log: PLAIN_LOG }) }];
const SETTINGS = {
  seed: Number(process.env.FUZZ_SEED ?? 20261225),
  numRuns: Number(process.env.FUZZ_RUNS ?? (IS_THOROUGH ? 500 : 50)),
};

const TOKENS = ["", '"', "\\", "{", "}", "[", "]", ",", ":", "\n", "\0", "\\u", "null", "1e999", "- ", "*a", "&a ", "\xff"];
const ODD_VALUES = [null, true, -1, 1e308, "", "__proto__", "\ud800", [], {}, [null], [[]], { type: "thinking" }, { type: null }];

/** Reading and judging end in a result or a named limit, and the two paths agree. */
async function expectSurvives(files) {
  const [fast, plain] = await Promise.all([false, true].map((plain) => read(files, { plain }).catch((error) => error)));
  if (fast instanceof Error && !(fast instanceof LimitError)) throw fast;
  expect([fast.exported, fast.problems]).toEqual([plain.exported, plain.problems]);
}

test("damaged bytes", async () => {
  const splice = fc.tuple(fc.nat(1e6), fc.nat(20), fc.constantFrom(...TOKENS));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...SHAPES),
      fc.nat(),
      fc.array(splice, { minLength: 1, maxLength: 4 }),
      (files, pick, splices) => {
        const name = Object.keys(files)[pick % Object.keys(files).length];
        const damaged = splices.reduce((bytes, [where, length, token]) => {
          const at = where % (bytes.length + 1);
          return Buffer.concat([bytes.subarray(0, at), Buffer.from(token, "latin1"), bytes.subarray(at + length)]);
        }, Buffer.from(files[name]));
        return expectSurvives({ ...files, [name]: damaged });
      },
    ),
    SETTINGS,
  );
});

test("valid JSON with values of the wrong kind", async () => {
  const logs = SHAPES.map(({ log }) => String(log)).filter((log) => /^\{".*\}\n?$/.test(log.split("\n")[0]));
  const swap = fc.tuple(fc.nat(400), fc.constantFrom(...ODD_VALUES));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...logs), fc.array(swap, { minLength: 1, maxLength: 12 }), (log, swaps) => {
      const odd = new Map(swaps);
      let count = 0;
      const swapped = (_key, value) => (odd.has(++count) ? structuredClone(odd.get(count)) : value);
      const lines = log.trimEnd().split("\n");
      return expectSurvives(lines.map((line) => JSON.stringify(JSON.parse(line), swapped)).join("\n"));
    }),
    SETTINGS,
  );
});
