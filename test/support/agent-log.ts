import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";

/** A made-up agent against the simulated API, small enough to write a thousand turns. */

export interface Agent {
  turns: number;
  /** Tells this log's requests from those of every other test on the same server. */
  name: string;
  session?: string;
  model?: string;
  /** Days after the first, for its times. */
  day?: number;
  /** More fields of a turn's request body. */
  body?: (turn: number) => object;
  /** What the tool call of turn `of` returned, as it is sent at `turn`. */
  result?: (of: number, turn: number) => unknown;
  /** `drop` reports the blocks that it drops, `reject` answers 400 and ends the log, `silent` reports nothing. */
  api?: "drop" | "reject" | "silent";
}

export function datedPrompt(changesAt: number[]) {
  return (turn: number) => ({ system: `Fix the bug. Today is 2026-10-${10 + changesAt.filter((at) => at <= turn).length}.` });
}

export function* agentLines({ turns, name, session, day = 0, model = "claude-fable-5-1", body, result, api = "drop" }: Agent) {
  const simulated = new SimulatedApi(BUILT_IN_MODELS);
  const betas = [BETAS.bindingControls];
  const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: api === "reject" ? "error" : "drop_block" } };
  const settings = { model, max_tokens: 8000, thinking, cache_control: { type: "ephemeral" } };
  const setup = { system: "Fix the bug.", tools: [{ name: "run", input_schema: {} }] };
  const replies = [];

  for (let turn = 1; turn <= turns; turn++) {
    const history = replies.flatMap((content, index) => [
      { role: "assistant", content },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: content[1].id, content: result?.(index + 1, turn) ?? "ok" }],
      },
    ]);
    const request = { body: { ...settings, ...setup, ...body?.(turn), messages: [{ role: "user", content: name }, ...history] } };
    const id = `${name}-${turn}`;
    const content = [
      { type: "thinking", thinking: `Step ${turn}.`, signature: id },
      { type: "tool_use", id, name: "run", input: {} },
    ];
    const at = Date.UTC(2026, 9, 10 + day, 9, 0, turn * 5);
    const response = simulated.respond({ ...request, betas, at }, () => ({
      id,
      content,
      thinkingTokens: 400 + ((turn * 370) % 900),
    }));
    if (api === "silent") delete response.body.input_transformations;
    yield `${JSON.stringify({ timestamp: at, session, request, response })}\n`;
    if (response.status !== 200) return;
    replies.push(content);
  }
}

export function agentLog(agent: Agent): string {
  return [...agentLines(agent)].join("");
}
