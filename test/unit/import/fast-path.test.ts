import fc from "fast-check";
import { expect, test } from "vitest";
import { GrowingFile } from "@/lib/import/growing-file";
import { writeLogLines } from "@/lib/import/write-log";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

/** JSON written by hand, so that it can hold what JSON.stringify never writes. */

const TEXTS = [
  '"a"',
  '"ab"',
  '"\\u0061"',
  '"é設🙂"',
  '"\\ud83d\\ude42\\ud800"',
  '"\\\\"',
  '"\\/\\n\\u0000"',
  '"\\"}]},{\\"role\\":\\"user\\""',
  '"\\"messages\\":["',
];
const SCALARS = [...TEXTS, "1", "10", "1.0", "null", "[]", "{}"];
const MARKER = '"cache_control":{"type":"ephemeral"}';

const block = fc
  .tuple(
    fc.constantFrom(...TEXTS),
    fc.constantFrom("", MARKER, '"text":"twice"', '"messages":[1,2]', '"system":"inner"'),
    fc.boolean(),
  )
  .map(([text, extra, reversed]) => {
    const members = ['"type":"text"', `"text":${text}`, extra].filter(Boolean);
    return `{${(reversed ? members.toReversed() : members).join("~,~")}}`;
  });
const message = fc.oneof(
  {
    weight: 9,
    arbitrary: fc
      .tuple(fc.constantFrom("user", "assistant"), fc.array(block, { maxLength: 2 }))
      .map(([role, blocks]) => `{"role":~"${role}",~"content":~[${blocks}]}`),
  },
  { weight: 1, arbitrary: fc.constantFrom(...SCALARS) },
);

/** Requests draw on one small pool, so that they share beginnings and nearly share much else. `~` is where space may go. */
const log = fc
  .tuple(
    fc.array(message, { minLength: 1, maxLength: 5 }),
    fc.array(
      fc.record({
        picks: fc.array(fc.nat(4), { maxLength: 6 }),
        system: fc.constantFrom(...SCALARS),
        space: fc.constantFrom("", "", " ", "\t "),
        repeated: fc.boolean(),
        quoted: fc.boolean(),
      }),
      { minLength: 2, maxLength: 8 },
    ),
  )
  .map(([pool, requests]) =>
    requests.map(({ picks, system, space, repeated, quoted }) => {
      const messages = picks.map((pick) => pool[pick % pool.length]).join(",~");
      const body = `{${repeated ? `"messages":[${pool[0]}],` : ""}"system":~${system},"messages":~[~${messages}~]}`.replaceAll(
        "~",
        space,
      );
      return { body, line: `{"request":{"url":"/v1/messages","body":${quoted ? JSON.stringify(body) : body}}}\n` };
    }),
  );

const SETTINGS = { seed: 20261225, numRuns: runCount(300) };

test("the fast path stores what the plain one does, and both store what JSON.parse reads", async () => {
  await fc.assert(
    fc.asyncProperty(log, async (requests) => {
      const text = requests.map(({ line }) => line).join("");
      const [fast, plain] = [await read(text), await read(text, { plain: true })];
      expect(fast.exported).toBe(plain.exported);
      expect(fast.keys).toEqual(plain.keys);
      const stored = fast.exported
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line).request.body);
      expect(stored).toEqual(requests.map(({ body }) => JSON.parse(body)));
    }),
    SETTINGS,
  );
});

test("it does not matter where a chunk ends", async () => {
  await fc.assert(
    fc.asyncProperty(log, fc.integer({ min: 1, max: 90 }), async (requests, size) => {
      const bytes = Buffer.from(requests.map(({ line }) => line).join(""));
      const growing = new GrowingFile("log", readLimitsFromEnv());
      for (let at = 0; at < bytes.length; at += size) {
        growing.write(bytes.subarray(at, at + size));
        expect(growing.takeProblems()).toEqual([]);
      }
      expect(
        growing
          .takePieces()
          .flatMap((piece) => [...writeLogLines(piece.seal())])
          .join(""),
      ).toBe((await read(bytes, { plain: true })).exported);
    }),
    { ...SETTINGS, numRuns: runCount(100) },
  );
});

test("bytes that are no UTF-8 are read alike on both paths", async () => {
  const line = Buffer.from('{"max_tokens":1,"messages":[{"role":"user","content":"caf\xe9"}]}\n', "latin1");
  expect((await read(line)).keys).toEqual((await read(line, { plain: true })).keys);
});
