/** A made-up agent and API, small enough to write a thousand turns. The API holds a block to its system prompt and tools only. */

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
  const setupAt = (turn: number) => ({ system: "Fix the bug.", tools: [{ name: "run", input_schema: {} }], ...body?.(turn) });
  const prefixes = Array.from({ length: turns + 1 }, (_, turn) => JSON.stringify([setupAt(turn).system, setupAt(turn).tools]));
  const replyAt = (turn: number) => [
    { type: "thinking", thinking: `Step ${turn}.`, signature: `${name}-${turn}` },
    { type: "tool_use", id: `${name}-${turn}`, name: "run", input: {} },
  ];

  for (let turn = 1; turn <= turns; turn++) {
    const earlier = Array.from({ length: turn - 1 }, (_, index) => index + 1);
    const history = earlier.flatMap((of) => [
      { role: "assistant", content: replyAt(of) },
      { role: "user", content: [{ type: "tool_result", tool_use_id: `${name}-${of}`, content: result?.(of, turn) ?? "ok" }] },
    ]);
    const failing = earlier.filter((of) => prefixes[of] !== prefixes[turn]).map((of) => `messages.${2 * of - 1}.content.0`);
    const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: api === "reject" ? "error" : "drop_block" } };
    const request = {
      body: { model, max_tokens: 8000, thinking, ...setupAt(turn), messages: [{ role: "user", content: name }, ...history] },
    };
    const line = (response: object) =>
      `${JSON.stringify({ timestamp: Date.UTC(2026, 9, 10 + day, 9, 0, turn * 5), session, request, response })}\n`;

    if (api === "reject" && failing.length > 0) {
      const message = `${failing[0]}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;
      yield line({ status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } });
      return;
    }
    const read = prefixes[turn] === prefixes[turn - 1] && turn > 1 ? 1000 + 100 * (turn - 1) : 0;
    const usage = {
      input_tokens: 3,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: 1000 + 100 * turn - read,
      output_tokens: 400 + ((turn * 370) % 900),
    };
    const drops = failing.map((path) => ({ type: "thinking_dropped", reason: "prefix_binding_mismatch", path }));
    const reply = { id: `msg_${name}-${turn}`, type: "message", role: "assistant", model, content: replyAt(turn), usage };
    yield line({
      status: 200,
      body: { ...reply, stop_reason: "tool_use", ...(api !== "silent" && { input_transformations: drops }) },
    });
  }
}

export function agentLog(agent: Agent): string {
  return [...agentLines(agent)].join("");
}
