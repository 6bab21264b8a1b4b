import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { ScriptedModel } from "@/lib/simulator/scripted-model";
import { CONTEXT_WINDOW, SimulatedApi } from "@/lib/simulator/simulated-api";
import { tool } from "./conversation";
import { judge } from "./judge";
import { jsonLines } from "./read";

/** A plain agent on the simulator, with no HTTP between them. */
export class SimulatedClient {
  readonly api = new SimulatedApi(BUILT_IN_MODELS, "new", CONTEXT_WINDOW);
  readonly model: ScriptedModel;
  readonly records = [];
  betas: string[] = Object.values(BETAS);
  /** More fields of each `ApiCall`, such as its platform. */
  call = {};
  body = {
    model: "claude-fable-5-1",
    max_tokens: 1000,
    system: "Be brief.",
    tools: [tool("search"), tool("erase")],
    messages: [{ role: "user", content: "Begin." }],
  };

  constructor(behaviour = {}) {
    this.model = new ScriptedModel(BUILT_IN_MODELS, { seed: "1", calls: ["search"], steps: 3, fill: 0, ...behaviour });
  }

  /** Sends a request and changes nothing. */
  send(more = {}) {
    const body = JSON.parse(JSON.stringify({ ...this.body, ...more }));
    const at = this.records.length * 1000;
    const response = this.api.respond({ body, betas: this.betas, at, ...this.call }, this.model.write);
    const headers = { "anthropic-version": "2023-06-01", "anthropic-beta": this.betas.join() };
    this.records.push({ timestamp: Date.UTC(2026, 9, 1) + at, request: { headers, body }, response });
    return structuredClone(response);
  }

  /** Stores each reply, and answers it. */
  turns(count = 1) {
    return Array.from({ length: count }, () => {
      const { status, body } = this.send();
      if (status !== 200) throw new Error(body.error.message);
      const results = body.content.flatMap(({ id }) =>
        id ? { type: "tool_result", tool_use_id: id, content: "Found. ".repeat(99) } : [],
      );
      this.body.messages.push(
        { role: "assistant", content: body.content },
        { role: "user", content: results[0] ? results : "Go on." },
      );
      return body;
    });
  }

  judged() {
    return judge(jsonLines(this.records));
  }
}
