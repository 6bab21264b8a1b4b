import fc from "fast-check";
import { expect, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";
import { ADAPTIVE, Agent, bound, changeDate, flagged, text } from "@/test/support/conversation";
import { APPENDS, EDITS, NON_EDITS, play, steps } from "@/test/support/random-agent";
import { referenceVerdicts } from "@/test/support/reference-api";

const FIRST = "messages.1.content.0";

/** What a simulator answers to the requests of a log, saying what the log's replies say. */
function answers(records, account: "new" | "old" = "old", betas = [BETAS.bindingControls]) {
  const api = new SimulatedApi(BUILT_IN_MODELS, account);
  return records.map(({ timestamp, request: { body }, response }) =>
    api.respond({ body, betas, at: Date.parse(timestamp) }, () => ({
      id: response.body.id,
      content: response.body.content,
      thinkingTokens: 100,
    })),
  );
}

test("it loses the blocks that the reference model fails, however a request is spelled", () => {
  const { overload, ...moves } = { ...APPENDS, ...EDITS };
  const respellings = fc.infiniteStream(fc.subarray(Object.values(NON_EDITS)));
  const property = fc.property(steps(moves), fc.boolean(), respellings, (script, enforced, spellings) => {
    const { records } = play(script, enforced ? {} : { thinking: ADAPTIVE }).log;
    const expected = referenceVerdicts(records).map((verdicts, index) => {
      const paths = records[index].request.body.messages.flatMap(({ content }, at) =>
        content.flatMap(({ type }, block) => (type === "thinking" ? `messages.${at}.content.${block}` : [])),
      );
      const lost = verdicts.map((verdict, block) => `${paths[block]} ${verdict.replace("_", "_binding_")}`);
      return lost.filter((entry) => / (prefix|model)_/.test(entry));
    });
    for (const { request } of records) for (const respell of spellings.next().value) respell(request.body);
    expect(answers(records).map(({ body }) => body.input_transformations.map(({ path, reason }) => `${path} ${reason}`))).toEqual(
      expected,
    );
  });
  fc.assert(property, { seed: 20261226, numRuns: 150 });
});

test("a new account gets its first 400 where the reference model first fails a block", () => {
  const { overload, ...moves } = { ...APPENDS, ...EDITS };
  let refused = 0;
  const property = fc.property(steps(moves), (script) => {
    const { records } = play(script, { thinking: ADAPTIVE }).log;
    const expected = referenceVerdicts(records).findIndex((verdicts) => verdicts.includes("prefix_mismatch"));
    const first = answers(records, "new").findIndex(({ status }) => status !== 200);
    expect(first).toBe(expected);
    if (first >= 0) refused++;
  });
  fc.assert(property, { seed: 20261227, numRuns: 150 });
  expect(refused).toBeGreaterThan(30);
});

test("with the field unset, a new account gets the 400 and an old one a flag, shown only under the header", () => {
  const { records } = new Agent({ thinking: ADAPTIVE }).turn().edit(changeDate).turn().log;
  expect(answers(records, "new")[1]).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(bound(FIRST)) } },
  });
  expect(answers(records, "old")[1].body.input_transformations).toEqual([flagged(FIRST)]);
  expect(answers(records, "old", [])[1].body).not.toHaveProperty("input_transformations");
});

test("a system-role message may be replayed as a string or as one marked block", () => {
  const reminder = { role: "system", content: [{ ...text("Keep the list current."), cache_control: { type: "ephemeral" } }] };
  const statusWith = (content) => {
    const agent = new Agent({ thinking: ADAPTIVE }).edit((b) => b.messages.push(structuredClone(reminder))).turn();
    const { records } = agent.edit((b) => (b.messages[1].content = content)).turn().log;
    return answers(records, "new")[1].status;
  };
  expect([statusWith("Keep the list current."), statusWith("Drop the list.")]).toEqual([200, 400]);
});

test("it refuses a signature that it did not give, drop_block or not", () => {
  const { records } = new Agent()
    .turn()
    .edit((b) => (b.messages[1].content[0].signature += "x"))
    .turn().log;
  expect(answers(records)[1].body.error.message).toBe(`${FIRST}: Invalid \`signature\` in \`thinking\` block`);
});

test("an appended turn reads the cached prompt, and an edit writes it again", () => {
  const agent = new Agent({ cache_control: { type: "ephemeral" } }).edit((b) =>
    b.messages[0].content.push(text("word ".repeat(2000))),
  );
  const [first, second, third] = answers(agent.turns(2).edit(changeDate).turn().log.records).map(({ body }) => body.usage);
  expect([first, second, third].map((usage) => usage.cache_read_input_tokens)).toEqual([0, first.cache_creation_input_tokens, 0]);
  expect(third.cache_creation_input_tokens).toBeGreaterThan(first.cache_creation_input_tokens);
});
