import { hash } from "node:crypto";
import type { Effort } from "@/lib/model/vocabulary";
import type { SampleBlock, SampleMessage, SampleRequest } from "@/lib/simulator/messages";
import { SimulatedApi, tokensOf } from "@/lib/simulator/simulated-api";
import type { Sample } from "./catalogue";
import { type Step, stepsOf } from "./steps";
import { systemPrompt, TOOLS } from "./workspace";

const THINKING_TOKENS: Record<Effort, number> = { low: 110, medium: 320, high: 700, xhigh: 1250, max: 2300 };
/** A model that has just lost its reasoning works some of it out again. */
const RETHINKING = 1.8;
const MS_PER_OUTPUT_TOKEN = 14;

function seededRandom(seed: string): () => number {
  let draws = 0;
  return () => hash("sha256", `${seed}.${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
}

function replyContent({ thought, text, calls }: Step, id: string): SampleBlock[] {
  const content: SampleBlock[] = [];
  if (thought) content.push({ type: "thinking", thinking: thought, signature: `synthetic${hash("sha512", id, "base64")}` });
  if (text) content.push({ type: "text", text });
  return [
    ...content,
    ...calls.map(({ name, input }, index): SampleBlock => ({ type: "tool_use", id: `toolu_${id}_${index}`, name, input })),
  ];
}

function rejection(path: string): object {
  const message = `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;
  return { status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } };
}

function logLine(
  sample: Sample,
  at: number,
  { model, onMismatch, system, tools, messages }: SampleRequest,
  response: object,
): string {
  const cache_control = { type: "ephemeral" };
  const request = {
    url: "https://api.anthropic.com/v1/messages",
    headers: { "anthropic-version": "2023-06-01", "anthropic-beta": "thinking-binding-controls-2026-08-01" },
    body: {
      model,
      max_tokens: 64_000,
      cache_control,
      thinking: {
        type: "adaptive",
        display: "summarized",
        ...(onMismatch && { block_binding: { prefix_mismatch_behavior: onMismatch } }),
      },
      output_config: { effort: sample.effort },
      system: [{ type: "text", text: system, cache_control }],
      tools,
      messages,
    },
  };
  return `${JSON.stringify({ timestamp: new Date(at).toISOString(), session: `synthetic-${sample.id}`, request, response })}\n`;
}

/** The sample as lines of our log format. The same on every run, so loading it twice adds nothing. */
export function* sampleLines(sample: Sample): Generator<string> {
  const random = seededRandom(sample.id);
  const api = new SimulatedApi();
  const history: SampleMessage[] = [];
  const dropped = new Set<string>();
  let { onMismatch } = sample;
  let now = Date.parse(sample.startsAt);

  for (const [choreIndex, chore] of sample.chores.entries()) {
    const askedAt = new Date(now);
    history.push({ role: "user", content: [{ type: "text", text: chore.ask }] });

    // Seeded by the chore, so that a run before a fix and a run after it do the same work.
    const work = seededRandom(chore.symbol);
    for (const step of stepsOf(chore, work)) {
      const plain = { model: sample.model, onMismatch, system: systemPrompt([]), tools: TOOLS, messages: history };
      const request: SampleRequest = { ...plain, ...sample.harness?.({ choreIndex, askedAt, history }) };
      const inspection = api.inspect(request);
      const { transformations } = inspection;

      const victim = transformations.find(({ reason }) => reason === "prefix_binding_mismatch");
      if (victim && onMismatch === "error") {
        yield logLine(sample, now, request, rejection(victim.path));
        onMismatch = request.onMismatch = "drop_block";
        now += 900;
      }

      const droppedBefore = dropped.size;
      for (const { type, path } of transformations) if (type === "thinking_dropped") dropped.add(path);
      const depth = step.depth * (0.6 + 0.8 * work()) + (dropped.size > droppedBefore ? RETHINKING : 0);
      const thinkingTokens = Math.round(THINKING_TOKENS[sample.effort] * depth);

      const id = `synthetic_${hash("sha256", `${sample.id}.${history.length}`).slice(0, 14)}`;
      const content = replyContent(step, id);
      const outputTokens = thinkingTokens + tokensOf(content.filter(({ type }) => type !== "thinking"));
      const cache = api.useCache(inspection, now);
      api.sign(request.model, inspection, content[0], thinkingTokens);
      const usage = {
        input_tokens: 3,
        cache_creation_input_tokens: cache.written,
        cache_read_input_tokens: cache.read,
        output_tokens: outputTokens,
        output_tokens_details: { thinking_tokens: thinkingTokens },
      };
      const stop_reason = step.calls.length > 0 ? "tool_use" : "end_turn";
      const reply = { id: `msg_${id}`, type: "message", role: "assistant", model: request.model, content, stop_reason, usage };
      yield logLine(sample, now, request, { status: 200, body: { ...reply, input_transformations: transformations } });

      history.push({ role: "assistant", content });
      const results = step.calls.map(
        ({ result }, index): SampleBlock => ({ type: "tool_result", tool_use_id: `toolu_${id}_${index}`, content: result }),
      );
      if (results.length > 0) history.push({ role: "user", content: results });
      now += outputTokens * MS_PER_OUTPUT_TOKEN + Math.round(1500 + random() * 6000);
    }
    now += Math.round(60_000 + random() * 90_000);
  }
}
