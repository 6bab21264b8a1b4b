import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { groupBy } from "@/lib/base/maps";
import { CAUSE_NAMES, describeFindings } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { isHarmful } from "@/lib/model/vocabulary";
import { Agent, changeDate, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { scratch } from "@/test/support/scratch";
import { EXAMPLES } from "./examples";
import { expectAccepted, expectComplete, expectEffective, expectSafe, follow } from "./fix-properties";

/** Every example's fix is applied on every model and platform, and must be safe, accepted, complete and effective. */

const PLATFORMS = {
  anthropic: "https://api.anthropic.com/v1/messages",
  bedrock: "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/invoke",
  vertex: "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic/models/m:rawPredict",
  foundry: "https://example.services.ai.azure.com/anthropic/v1/messages",
};

/** Models that differ only in what no fix looks at stand for each other. */
const MODELS = [
  ...groupBy(
    BUILT_IN_MODELS.rules,
    ([, { price, longPrompt, reads, caveat, tiedToAccount, regionalPremium, keepsThinking, defaultEffort, ...rules }]) =>
      JSON.stringify(rules),
  ).values(),
].map(([[id]]) => id);

/** Their advice is to mend something outside the request, or another finding's edit. */
const NO_STEPS = [
  // Its steps need a client that follows a thread, so the simulator's tests apply them.
  "thread_misused",
  "unexplained",
  "model_switch",
  "account_mismatch",
  "data_retention",
  "request_refused",
  "request_failed",
  "feature_unavailable",
  "compaction_in_tool_call",
  "rejected_body_resent",
  "drop_block_left_on",
  "beta_header_missing",
  "report_disagrees",
  "report_unrecognised",
  "cache_only",
  "media_url_changed",
  "attribution_block",
  "signature_unusable",
  "gateway_changed",
  "model_unconfirmed",
];
/** Their fix takes the edit back, so the fixed request does not carry it. */
const UNDONE = ["substituted", "resplit", "tool_change_not_stored", "hoisted", "turns", "schema_shuffled", "inside_loop"];

const asLog = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const fixedBodies = new Map<string, object>();

async function expectSound(records, cause: string) {
  const { report, examination } = await judge(asLog(records));
  const index = report.findings.findIndex((finding) => finding.cause === cause);
  const causes = report.findings.map((finding) => finding.cause);
  // The example uses what this model or platform lacks, or shows nothing there.
  if (index < 0 || causes.includes("feature_unavailable") || report.findings[index].fix.steps.length === 0) return false;

  const run = follow(records, report.findings[index]);
  const { kind } = describeFindings(examination)[index];
  const drops = run.fix.steps.some((step) => step.do === "drop_thinking");
  expectSafe(run);
  expectComplete(run, (UNDONE.includes(kind) && !drops) || cause === "all_tools_deferred");
  const own = [...causes.filter((other) => other !== cause), ...(drops ? ["thinking_stripped", cause] : [])];
  expectEffective(run, await expectAccepted(run, own));
  fixedBodies.set(JSON.stringify([cause, kind, run.fix.steps]), run.fixed);
  return true;
}

describe.each(CAUSE_NAMES.filter((cause) => !NO_STEPS.includes(cause)))("%s", (cause) => {
  test("every kind's fix is sound on every model and platform", { timeout: 300_000 }, async () => {
    const tried = new Set<string>();
    for (const { label, play: make } of EXAMPLES[cause].finds) {
      const log = String(make().log);
      for (const model of log.includes("claude-fable-5-1") ? MODELS : ["its own model"]) {
        for (const [platform, url] of Object.entries(PLATFORMS)) {
          const records = log
            .replaceAll('"claude-fable-5-1"', `"${model}"`)
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line));
          for (const { request } of records) request.url ??= url;
          const sound = await expectSound(records, cause).catch((error) => {
            throw Object.assign(error, { message: `${label}, on ${model} and ${platform}: ${error.message}` });
          });
          if (sound) tried.add(label);
        }
      }
    }
    const advisory = EXAMPLES[cause].finds.filter(({ label }) => !tried.has(label)).map(({ label }) => label);
    expect(advisory).toEqual(
      {
        signature_damaged: ["The API could not read a signature that the log shows no damage to"],
        thinking_stripped: ["A retry stripped all thinking after a 400"],
        block_binding_misused: [
          "block_binding was sent without its beta header",
          "block_binding was sent and the API did not accept it",
        ],
      }[cause] ?? [],
    );
  });
});

test("every fixed request fits the SDK's types", () => {
  expect(fixedBodies.size).toBeGreaterThan(100);
  const types = resolve("node_modules/@anthropic-ai/sdk/resources/beta/messages/messages");
  const requests = [...fixedBodies.values()].map((body) => `(${JSON.stringify(body)}) satisfies MessageCreateParams;`);
  const path = scratch({
    "fixed.ts": [`import type { MessageCreateParams } from ${JSON.stringify(types)};`, ...requests].join("\n"),
  });
  const tsc = spawnSync(
    resolve("node_modules/.bin/tsc"),
    ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "fixed.ts"],
    { cwd: path(), encoding: "utf8" },
  );
  expect([tsc.stdout.slice(0, 2000), tsc.status]).toEqual(["", 0]);
});

test("whatever a random agent edits, no fix moves or repeats a canary", async () => {
  const marked = { messages: [{ role: "user", content: [text("CANARY in the user's request.")] }] };
  await fc.assert(
    fc.asyncProperty(steps({ ...APPENDS, ...EDITS }), async (script) => {
      const log = String(play(script, marked).log).replace(
        /Contents for|Reminder|A late thought|Fix the refund bug|Go on after|Here is what/g,
        "CANARY $&",
      );
      const records = log
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      for (const { fix, firstRequest } of (await judge(log)).report.findings.filter((finding) => finding.fix)) {
        const sent = JSON.stringify(records[firstRequest.index].request.body);
        const lines = fix.steps.flatMap(({ blocks = [] }) => blocks.flatMap((block) => block.text.split("\n")));
        expect(lines.filter((line) => line.includes("CANARY") && !sent.includes(line))).toEqual([]);
        expect(JSON.stringify([fix.advice, fix.steps.filter((step) => step.do !== "add_to_user")])).not.toContain("CANARY");
      }
    }),
    { seed: 20261226, numRuns: 150 },
  );
});

describe("a fix", () => {
  const fixOf = async (agent: Agent) => (await judge(agent)).report.findings.find(isHarmful).fix;
  const resystemed = (before: string, after: string) =>
    fixOf(
      new Agent({ system: before })
        .turn()
        .edit((b) => (b.system = after))
        .turn(),
    );

  test("carries a long new line whole, and of a long old one only the sentence that changed", async () => {
    const long = Array.from({ length: 80 }, (_, index) => `Sentence ${index} holds.`).join(" ");
    expect((await resystemed("Be brief.", `Be brief.\n${long}`)).steps[1].message.content).toBe(long);
    expect((await resystemed(`${long} It is Monday.`, `${long} It is Tuesday.`)).steps[1].message.content).toBe("It is Tuesday.");
  });

  test("leaves a logger's cut out, and says that the log hides part", async () => {
    const cut = "... (litellm_truncated skipped 500 chars) ...Be brief.";
    expect(await resystemed(`Day 1${cut}`, `Day 2${cut}`)).toMatchObject({
      advice: expect.stringContaining("The log hides part"),
      steps: [{}, { message: { content: "Day 2" } }],
    });
  });

  test("tells of running conversations where system or tools changed, and not elsewhere", async () => {
    const rolloutAfter = async (edit) => (await fixOf(new Agent().turn().edit(edit).turn())).rollout;
    expect(await rolloutAfter(changeDate)).toContain("last successful request");
    expect(await rolloutAfter((b) => b.tools.push(tool("deploy")))).toContain("last successful request");
    expect(await rolloutAfter((b) => (b.messages[0].content[0].text = "Other work."))).toBeNull();
  });

  test("offers no server-side fallback to a batch item", async () => {
    const { body } = new Agent();
    const message = { type: "message", role: "assistant", content: [], stop_reason: "refusal" };
    const log = asLog([
      { custom_id: "a", params: body },
      { custom_id: "a", result: { type: "succeeded", message } },
    ]);
    expect((await judge(log)).report.findings).toMatchObject([
      { cause: "refusal", fix: { advice: expect.stringContaining("in a batch"), steps: [] } },
    ]);
  });
});
