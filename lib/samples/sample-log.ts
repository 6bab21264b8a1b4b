import { hash } from "node:crypto";
import { asObject, type JsonObject } from "@/lib/base/json";
import type { Effort } from "@/lib/model/api-terms";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { createSeededRandom } from "@/lib/simulator/random";
import { type ReplyWriter, SimulatedApi } from "@/lib/simulator/simulated-api";
import type { Sample, SampleBlock, SampleMessage, SampleRequest } from "./catalogue";
import { planSteps, planTriage, type SampleStep } from "./steps";
import { buildSystemPrompt, TOOLS } from "./workspace";

const THINKING_TOKENS: Record<Effort, number> = { low: 110, medium: 320, high: 700, xhigh: 1250, max: 2300 };
/** The extra thinking, in units of a normal turn's, with which a model redoes reasoning that it has just lost. */
const RETHINKING = 1.8;
const MS_PER_OUTPUT_TOKEN = 14;
const API_URL = "https://api.anthropic.com/v1/messages";
const HEADERS = { "anthropic-version": "2023-06-01", "anthropic-beta": BETAS.bindingControls };

function buildReplyContent({ thought, text, calls }: SampleStep, id: string): JsonObject[] {
  return [
    ...(thought ? [{ type: "thinking", thinking: thought }] : []),
    ...(text ? [{ type: "text", text }] : []),
    ...calls.map(({ name, input }, index) => ({ type: "tool_use", id: `toolu_${id}_${index}`, name, input })),
  ];
}

function buildBody({ model, onMismatch, system, tools, messages }: SampleRequest, effort: Effort): JsonObject {
  const cache_control = { type: "ephemeral" };
  const binding = onMismatch && { block_binding: { prefix_mismatch_behavior: onMismatch } };
  const thinking = { type: "adaptive", display: "summarized", ...binding };
  const settings = { model, max_tokens: 64_000, cache_control, thinking, output_config: { effort } };
  return { ...settings, system: [{ type: "text", text: system, cache_control }], tools, messages };
}

/**
 * Plays a sample against the simulator, and yields its log as JSON Lines. The bytes are the same on every run, so loading a
 * sample twice adds nothing.
 */
export function* generateSampleLines(sample: Sample): Generator<string> {
  const random = createSeededRandom(sample.id);
  const api = new SimulatedApi(BUILT_IN_MODELS, "old");
  const session = `synthetic-${sample.id}`;
  const history: SampleMessage[] = [];
  const dropped = new Set<string>();
  let { onMismatch } = sample;
  let now = Date.parse(sample.startsAt);

  for (const [choreIndex, chore] of sample.chores.entries()) {
    const askedAt = new Date(now);
    if (sample.triages) history.length = 0;
    history.push({ role: "user", content: [{ type: "text", text: chore.ask }] });

    // Seeded by the chore, so that the samples before and after a fix do the same work.
    const choreRandom = createSeededRandom(chore.symbol);
    for (const step of sample.triages ? planTriage(chore) : planSteps(chore, choreRandom)) {
      const id = `synthetic_${hash("sha256", `${sample.id}.${sample.triages ? chore.symbol : history.length}`).slice(0, 14)}`;
      const write: ReplyWriter = ({ lost }) => {
        const droppedBefore = dropped.size;
        for (const { type, path } of lost) if (type === "thinking_dropped") dropped.add(path);
        const depth = step.depth * (0.6 + 0.8 * choreRandom()) + (dropped.size > droppedBefore ? RETHINKING : 0);
        return { id, content: buildReplyContent(step, id), thinkingTokens: Math.round(THINKING_TOKENS[sample.effort] * depth) };
      };
      function* send(): Generator<string, JsonObject> {
        const appendOnly = { model: sample.model, onMismatch, system: buildSystemPrompt([]), tools: TOOLS, messages: history };
        const body = buildBody({ ...appendOnly, ...sample.harness?.({ choreIndex, askedAt, history }) }, sample.effort);
        const response = api.respond({ body, betas: [BETAS.bindingControls], at: now }, write);
        yield `${JSON.stringify({ timestamp: new Date(now), session, request: { url: API_URL, headers: HEADERS, body }, response })}\n`;
        if (response.status === 200) return response.body;
        // After a 400, the agent retries with drop_block, and keeps that setting.
        onMismatch = "drop_block";
        now += 900;
        return yield* send();
      }
      const reply = yield* send();

      history.push({ role: "assistant", content: reply.content as SampleBlock[] });
      const results = step.calls.map(
        ({ result }, index): SampleBlock => ({ type: "tool_result", tool_use_id: `toolu_${id}_${index}`, content: result }),
      );
      if (results.length > 0) history.push({ role: "user", content: results });
      now += Number(asObject(reply.usage).output_tokens) * MS_PER_OUTPUT_TOKEN + Math.round(1500 + random() * 6000);
    }
    now += Math.round((sample.pauseMinutes ?? 1) * 60_000 + random() * 90_000);
  }
}
