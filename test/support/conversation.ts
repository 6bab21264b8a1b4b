// biome-ignore-all lint/suspicious/noExplicitAny: tests edit requests freely, as faulty agents do.

/** Builds logs in our format by playing an agent: send a turn, edit the past, send the next. */

export const text = (words: string) => ({ type: "text", text: words });
export const tool = (name: string, more: object = {}) => ({
  name,
  description: `Runs ${name}.`,
  input_schema: { type: "object", properties: { path: { type: "string" } } },
  ...more,
});
export const image = (data: string) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } });
export const dropped = (path: string, reason = "prefix_binding_mismatch") => ({ type: "thinking_dropped", path, reason });
export const flagged = (path: string) => ({ type: "thinking_mismatch_allowed", path, reason: "prefix_binding_mismatch" });
export const bound = (path: string) =>
  `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;

// Frozen, because unit test files share their modules, and an edit to a constant would reach every later test.
export const DROP_BLOCK = Object.freeze({
  type: "adaptive",
  block_binding: Object.freeze({ prefix_mismatch_behavior: "drop_block" }),
});
export const ADAPTIVE = Object.freeze({ type: "adaptive" });

export class Transcript {
  records: any[] = [];
  clock = Date.parse("2026-10-05T09:00:00Z");
  private serial = 0;

  nextId(prefix: string) {
    return `${prefix}_${String(++this.serial).padStart(4, "0")}`;
  }

  toString() {
    return this.records.map((record) => `${JSON.stringify(record)}\n`).join("");
  }
}

interface Answer {
  /** Replaces the default reply, which is a thinking block and a tool call. */
  content?: any[];
  /** More fields of the response body. */
  [field: string]: unknown;
}

export class Agent {
  /** The next request. Edit it to edit the past. */
  body: any;
  /** More fields of each record and of its `request`. */
  record: any = {};
  request: any = {};

  constructor(
    body: object = {},
    readonly log = new Transcript(),
  ) {
    this.body = {
      model: "claude-fable-5-1",
      max_tokens: 4000,
      thinking: structuredClone(DROP_BLOCK),
      system: [text("You are a coding agent.\nToday is 2026-10-05.")],
      tools: [tool("read_file"), tool("run_tests")],
      messages: [{ role: "user", content: [text("Fix the refund bug in checkout.")] }],
      ...structuredClone(body),
    };
  }

  get messages(): any[] {
    return this.body.messages;
  }

  thinking() {
    return { type: "thinking", thinking: "", signature: this.log.nextId("c2lnbmF0dXJl") };
  }

  call(name = "read_file") {
    const id = this.log.nextId("toolu");
    return { type: "tool_use", id, name, input: { path: `src/${id}.ts`, lines: 40 } };
  }

  /** Logs the request as it stands with this response, and returns the record. */
  send(response: object | undefined, body: object = this.body) {
    this.log.clock += 10_000;
    const timestamp = new Date(this.log.clock).toISOString();
    const record = structuredClone({ timestamp, ...this.record, request: { ...this.request, body }, response });
    this.log.records.push(record);
    return record;
  }

  reply({ content = [this.thinking(), this.call()], ...fields }: Answer = {}) {
    const usage = { input_tokens: 100, output_tokens: 1000 };
    return { id: this.log.nextId("msg"), type: "message", role: "assistant", model: this.body.model, content, usage, ...fields };
  }

  /** One answered request. The reply is appended, with its tool results or a new question. */
  turn(answer: Answer = {}) {
    const reply = this.reply(answer);
    this.send({ status: 200, body: reply });
    const results = reply.content
      .filter((block) => block.type === "tool_use")
      .map(({ id }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: `Contents for ${id}:\n${"const total = price * quantity;\n".repeat(8)}`,
      }));
    this.messages.push(
      { role: "assistant", content: reply.content },
      { role: "user", content: results.length > 0 ? results : [text(`Go on after ${reply.id}.`)] },
    );
    return this;
  }

  turns(count: number, answer: Answer = {}) {
    for (let made = 0; made < count; made++) this.turn(answer);
    return this;
  }

  fail(message: string, status = 400) {
    this.send({ status, body: { type: "error", error: { type: "invalid_request_error", message } } });
    return this;
  }

  edit(change: (body: any) => unknown) {
    change(this.body);
    return this;
  }

  /** Takes the thinking out of these messages. */
  strip(...messageIndexes: number[]) {
    for (const index of messageIndexes) {
      this.messages[index].content = this.messages[index].content.filter((block: any) => !block.type.endsWith("thinking"));
    }
    return this;
  }

  /** Another agent in the same log, with the same past. */
  fork() {
    return Object.assign(new Agent(this.body, this.log), { record: this.record, request: this.request });
  }
}

export const changeDate = (body: any) => {
  body.system[0].text = body.system[0].text.replace(
    /(\d+)\.$/,
    (_: string, day: string) => `${String(Number(day) + 1).padStart(2, "0")}.`,
  );
};
