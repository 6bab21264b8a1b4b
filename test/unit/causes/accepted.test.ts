import { describe, expect, test } from "vitest";
import { CAUSE_NAMES, CAUSES } from "@/lib/engine";
import { ADAPTIVE, Agent } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { jsonLines } from "@/test/support/read";
import { EXAMPLES } from "./examples";

/** What the API did outranks the model table: no check may say that the API refuses a request that got a 200. */

const CLAIMS_REFUSAL = /\b400\b|refuse|not (available|allowed|an allowed|offered|accept)|lacks|cannot|needs at least/i;
const ACCEPTED = "the API accepted it here";

/** Checks that find nothing unless the API answers with an error. */
const ONLY_FROM_AN_ERROR = ["data_retention", "request_refused", "request_failed"];

/** The same requests, each answered with a 200. */
function allAccepted(agent: Agent) {
  for (const record of agent.log.records) {
    if (record.response?.status !== 200)
      record.response = { status: 200, body: agent.reply({ model: record.request.body.model }) };
  }
  return jsonLines(agent.log.records);
}

describe.each(CAUSE_NAMES.filter((cause) => "refusal" in CAUSES[cause]))("%s", (cause) => {
  test("claims no refusal of requests that got a 200, with no target or with their own model as the target", async () => {
    let seen = 0;
    for (const { play } of EXAMPLES[cause].finds) {
      const log = allAccepted(play());
      const models = new Set((await judge(log)).report.requests.map(({ model }) => model));
      for (const target of [undefined, ...(models.size === 1 ? models : [])]) {
        const { report } = await judge(log, target);
        for (const { severity, title, message } of report.findings.filter((finding) => finding.cause === cause)) {
          seen++;
          expect(severity).toBe("lint");
          expect(`${title}. ${message}`).not.toMatch(CLAIMS_REFUSAL);
          expect(message).toContain(ACCEPTED);
        }
      }
    }
    expect(seen > 0).toBe(!ONLY_FROM_AN_ERROR.includes(cause));
  });
});

const sampling = (model = "claude-opus-5-5") => new Agent({ model, thinking: ADAPTIVE, temperature: 0.2 });
const samplingFinding = async (agent: Agent, target?: string) =>
  (await judge(agent, target)).report.findings.find(({ cause }) => cause === "sampling_parameters");

test("another target is still predicted to refuse it", async () => {
  expect(await samplingFinding(sampling().turns(2), "claude-fable-5-1")).toMatchObject({
    severity: "break",
    message: expect.stringContaining("the target refuses 2 requests"),
  });
});

test("a model that a gateway swapped out has accepted nothing", async () => {
  const swapped = sampling().turn({ model: "claude-haiku-4-5" });
  expect(await samplingFinding(swapped, "claude-opus-5-5")).toMatchObject({ severity: "break" });
});

test.each([
  ["an overload before it", () => sampling().fail("Overloaded", 529).turns(2)],
  ["a 400 over something else after it", () => sampling().turns(2).fail("max_tokens: Field required")],
  [
    "a request without a response after it",
    () => {
      const agent = sampling().turns(2);
      agent.send(undefined);
      return agent;
    },
  ],
])("an accepted setting stays accepted beside %s", async (_, play) => {
  const agent = play();
  for (const target of [undefined, "claude-opus-5-5"]) {
    expect(await samplingFinding(agent, target)).toMatchObject({ severity: "lint", message: expect.stringContaining(ACCEPTED) });
    expect((await judge(agent, target)).report.status).toBe("healthy");
  }
});

test("a 400 that names the setting is a break, though the setting was accepted before", async () => {
  const finding = await samplingFinding(sampling().turn().fail("`temperature` is not supported for this model."));
  expect(finding).toMatchObject({ severity: "break", message: expect.stringContaining("which the model refuses") });
});
