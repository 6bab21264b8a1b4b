import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { groupBy } from "@/lib/base/maps";
import { isHarmful } from "@/lib/base/vocabulary";
import { CAUSE_NAMES, describeFindings } from "@/lib/engine";
import { isCacheFault } from "@/lib/model/cache-faults";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { Agent, changeDate, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { scratch } from "@/test/support/scratch";
import { IS_THOROUGH, runCount } from "@/test/support/thoroughness";
import { EXAMPLES } from "./examples";
import { expectAccepted, expectComplete, expectEffective, expectSafe, follow } from "./fix-properties";

/**
 * Applies each example's fix on different models and platforms. The fix must be safe, accepted, complete and effective, as
 * `fix-properties.ts` defines them. By default each example runs as written and in one more variant, which rotates through every
 * pair of model and platform. With TEST_ALL=1 each example runs on every pair.
 */

const EXAMPLE_MODEL = "claude-fable-5-1";

/** Bedrock and Vertex name the model in the URL. It must be Claude's, or the reader skips the call as another provider's. */
const PLATFORMS = {
  anthropic: () => "https://api.anthropic.com/v1/messages",
  bedrock: (model) => `https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.${model}/invoke`,
  vertex: (model) =>
    `https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic/models/${model}:rawPredict`,
  foundry: () => "https://example.services.ai.azure.com/anthropic/v1/messages",
};

/** One model for each set of rules, ignoring the rules that no fix reads. */
const MODELS = [
  ...groupBy(
    BUILT_IN_MODELS.rules,
    ([, { price, longPrompt, reads, caveat, tiedToAccount, regionalPremium, keepsThinking, defaultEffort, ...rules }]) =>
      JSON.stringify(rules),
  ).values(),
].map(([[id]]) => id);

/** The fixes of these causes have no steps to apply: they lie outside the request, or in another finding. */
const NO_STEPS = [
  // `thread_misused` has steps, but they need a client that follows a thread, so the simulator's tests apply them.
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
/** The fixes of these kinds undo the edit, so the fixed request need not carry what the edit said. */
const UNDONE = ["substituted", "resplit", "tool_change_not_stored", "hoisted", "turns", "schema_shuffled", "inside_loop"];

/** Examples whose fix is only advice, although other examples of their cause have steps. */
const ADVICE_ONLY = [
  "The API could not read a signature that the log shows no damage to",
  "A retry stripped all thinking after a 400",
  "block_binding was sent without its beta header",
  "block_binding was sent and the API did not accept it",
];

const THINKING_SETTINGS = { disabled: "thinking_disabled", enabled: "thinking_budget", between_tools: "thinking_between_tools" };

/** Where an example must show its cause when it is moved to another model. A cause that is not listed must show everywhere. */
const SHOWS_WHERE = {
  forced_tool_choice: ({ rules }) => rules.refuses.includes("forced_tool_choice"),
  thinking_config_refused: ({ rules, label }) => rules.refuses.includes(THINKING_SETTINGS[label.split('"')[1]]),
  prefill: ({ rules }) => rules.refuses.includes("prefill"),
  sampling_parameters: ({ rules, label }) => rules.refuses.includes("sampling") || label.includes("API version"),
  priority_tier: ({ rules }) => rules.refuses.includes("priority_tier"),
  fallback_not_allowed: ({ rules, platform }) => rules.fallbackTargets !== null || platform !== "anthropic",
  single_tool_calls: ({ rules }) => rules.progressInThinking,
  progress_text_hidden: ({ rules }) => rules.progressInThinking,
  system_message_misplaced: ({ rules }) => rules.systemMessages,
};

const asLog = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const parseLog = (log: string) =>
  log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

const PAIRS = MODELS.flatMap((model) => Object.keys(PLATFORMS).map((platform) => ({ model, platform })));
/** Consecutive pairs share a model, so the rotation strides. A prime stride reaches every pair, which a test below confirms. */
const STRIDE = 7;

let rotation = 0;

/** A null model or platform stays as the example has it. */
function listVariants(log: string) {
  const asWritten = { model: null, platform: null };
  const hasOwnPlatform = parseLog(log).some(({ request }) => request.url || request.body.model.includes("anthropic."));
  const hasOwnModel = !log.includes(`"${EXAMPLE_MODEL}"`);
  const pairs = IS_THOROUGH ? PAIRS : [PAIRS[(rotation++ * STRIDE) % PAIRS.length]];
  const variants = pairs.map(({ model, platform }) => ({
    model: hasOwnModel ? null : model,
    platform: hasOwnPlatform ? null : platform,
  }));
  return [...new Map([asWritten, ...variants].map((variant) => [JSON.stringify(variant), variant])).values()];
}

/** The fix of a cache fault changes every request of a client, so `cache-fixes.test.ts` applies it. */
const TESTED_CAUSES = CAUSE_NAMES.filter((cause) => !NO_STEPS.includes(cause) && !isCacheFault(cause));

const TRIALS = TESTED_CAUSES.flatMap((cause) =>
  EXAMPLES[cause].finds.flatMap(({ label, play: playExample }) => {
    const log = String(playExample().log);
    return listVariants(log).map((variant) => ({ cause, label, log, ...variant }));
  }),
);

function buildRecords({ log, model, platform }) {
  const records = parseLog(model ? log.replaceAll(`"${EXAMPLE_MODEL}"`, `"${model}"`) : log);
  for (const { request } of records)
    if (platform && request.body.model.startsWith("claude")) request.url = PLATFORMS[platform](request.body.model);
  return records;
}

/** Runs one trial. Returns the fixed request, or null if this model or platform leaves no steps to apply. */
async function expectSound(trial) {
  const { cause, label, model, platform } = trial;
  const records = buildRecords(trial);
  const { report, examination } = await judge(asLog(records));
  const causes = report.findings.map((finding) => finding.cause);
  const index = causes.indexOf(cause);
  const rules = BUILT_IN_MODELS.rules.get(model);
  const mustShow = model === null || (SHOWS_WHERE[cause]?.({ rules, platform, label }) ?? true);
  expect(index >= 0, "whether the cause shows").toBe(mustShow);
  if (!mustShow) return null;

  const hasSteps = report.findings[index].fix.steps.length > 0;
  if (ADVICE_ONLY.includes(label)) {
    expect(hasSteps, "whether the fix has steps").toBe(false);
    return null;
  }
  if (!hasSteps || causes.includes("feature_unavailable")) {
    // Only a cloud platform or a model with fewer features may lack what the example or its fix uses.
    const { exchange } = examination.requests.at(-1);
    const isCloud = ["bedrock", "vertex", "foundry"].includes(exchange.platform);
    const hasFewerFeatures = exchange.rules.check === "none" || exchange.rules.fallbackTargets?.length === 0;
    expect(isCloud || hasFewerFeatures, "whether the fix may be unusable here").toBe(true);
    return null;
  }

  const run = follow(records, report.findings[index]);
  const { kind } = describeFindings(examination)[index];
  const dropsThinking = run.fix.steps.some((step) => step.do === "drop_thinking");
  expectSafe(run);
  expectComplete(run, (UNDONE.includes(kind) && !dropsThinking) || cause === "all_tools_deferred");
  const allowed = [...causes.filter((other) => other !== cause), ...(dropsThinking ? ["thinking_stripped", cause] : [])];
  expectEffective(run, await expectAccepted(run, allowed));
  return { key: JSON.stringify([cause, kind, run.fix.steps]), body: run.fixed };
}

async function runTrials(cause: string) {
  const fixedBodies = new Map<string, object>();
  for (const trial of TRIALS.filter((candidate) => candidate.cause === cause)) {
    const fixed = await expectSound(trial).catch((error) => {
      const where = `${trial.model ?? "its own model"} and ${trial.platform ?? "its own platform"}`;
      throw Object.assign(error, { message: `${trial.label}, on ${where}: ${error.message}` });
    });
    if (fixed) fixedBodies.set(fixed.key, fixed.body);
  }
  return [...fixedBodies.values()];
}

/** The distinct fixed requests of a cause. Memoized, so that two tests share the work and either can run alone. */
const results = new Map<string, Promise<object[]>>();
function getFixedBodies(cause: string) {
  if (!results.has(cause)) results.set(cause, runTrials(cause));
  return results.get(cause);
}

test("the trials cover every pair of model and platform", () => {
  const covered = new Set(TRIALS.map(({ model, platform }) => `${model} ${platform}`));
  expect(PAIRS.filter(({ model, platform }) => !covered.has(`${model} ${platform}`))).toEqual([]);
});

test.each(TESTED_CAUSES)("%s shows where it should, and its fixes are sound", { timeout: 300_000 }, async (cause) => {
  expect(await getFixedBodies(cause)).not.toEqual([]);
});

test("every fixed request fits the SDK's types", { timeout: 600_000 }, async () => {
  const fixedBodies = [];
  for (const cause of TESTED_CAUSES) fixedBodies.push(...(await getFixedBodies(cause)));
  expect(fixedBodies.length).toBeGreaterThan(100);
  const types = resolve("node_modules/@anthropic-ai/sdk/resources/beta/messages/messages");
  const requests = fixedBodies.map((body) => `(${JSON.stringify(body)}) satisfies MessageCreateParams;`);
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
      const records = parseLog(log);
      for (const { fix, firstRequest } of (await judge(log)).report.findings.filter((finding) => finding.fix)) {
        const sent = JSON.stringify(records[firstRequest.index].request.body);
        const lines = fix.steps.flatMap(({ blocks = [] }) => blocks.flatMap((block) => block.text.split("\n")));
        expect(lines.filter((line) => line.includes("CANARY") && !sent.includes(line))).toEqual([]);
        expect(JSON.stringify([fix.advice, fix.steps.filter((step) => step.do !== "add_to_user")])).not.toContain("CANARY");
      }
    }),
    { seed: 20261226, numRuns: runCount(150) },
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
