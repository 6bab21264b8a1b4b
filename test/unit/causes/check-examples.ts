import { ADAPTIVE, Agent, bound, changeDate, DROP_BLOCK, text, tool } from "@/test/support/conversation";
import type { Catalogue, Example } from "./example";

const FIRST = "messages.1.content.0";
const OTHER = "other-2026-01-01";
const SCOPED = { role: "system", clear_at: "next_user_message", content: "Be brief." };
const REMOVAL = { type: "tool_removal", tool: { type: "tool_reference", name: "run_tests" } };
const EFFORT = { role: "system", output_config: { effort: "low" }, content: [] };
const LEGACY = "claude-sonnet-4-5";
const ON_BEDROCK = "us.anthropic.claude-fable-5-1";

/** Without `beta` the log has no headers. */
const agent = (body = {}, beta?: string) =>
  Object.assign(new Agent({ thinking: ADAPTIVE, ...body }), { request: beta ? { headers: { "anthropic-beta": beta } } : {} });
const sent = (body: object, beta?: string) => () => agent(body, beta).turn();
const appended =
  (message: object, beta?: string, body = {}) =>
  () =>
    agent(body, beta)
      .edit((b) => b.messages.push(message))
      .turn();
const found = (label: string, path: string | null, play: () => Agent, ...fix: string[]): Example => ({ label, path, play, fix });
const lacks = (header: string, path: string, play: () => Agent) =>
  found(`A feature was sent without its beta header ${header}`, path, play, header);
const refusing = (body: object) => () =>
  agent(body).turn({ content: [], stop_reason: "refusal", stop_details: { category: "cyber" } });
const lowerEffort = (body: object) => () =>
  agent(body)
    .turn()
    .edit((b) => (b.output_config = { effort: "low" }))
    .turn();
const compacting = (body) => (body.compaction = { type: "summarize" });

function talking(count: number, calls = 1) {
  const talker = agent();
  for (let turn = 0; turn < count; turn++) {
    talker.turn({ content: [talker.thinking(), text(`Step ${turn}.`), ...Array.from({ length: calls }, () => talker.call())] });
  }
  return talker;
}

function dating(times: number) {
  const dater = agent({ thinking: DROP_BLOCK }).turn();
  for (let time = 0; time < times; time++) dater.edit(changeDate).turn();
  return dater;
}

const rejected = () => agent().turn().edit(changeDate).fail(bound(FIRST));

export const CHECKS: Catalogue = {
  forced_tool_choice: {
    finds: [
      found(
        "Forced tool choice",
        "tool_choice",
        sent({ tool_choice: { type: "tool", name: "run_tests" } }),
        "calling the run_tests tool",
      ),
      found("Forced tool choice", "tool_choice", sent({ tool_choice: { type: "any" } }), "calling one of the tools"),
    ],
    passes: {
      "a model that takes it": sent({ model: LEGACY, tool_choice: { type: "any" } }),
      auto: sent({ tool_choice: { type: "auto" } }),
    },
  },
  thinking_config_refused: {
    finds: ["disabled", "enabled"].map((type) =>
      found(`Thinking is set to "${type}", which the model refuses`, "thinking.type", sent({ thinking: { type } })),
    ),
    passes: { "a model that refuses only budgets": sent({ model: "claude-haiku-5-5", thinking: { type: "disabled" } }) },
  },
  prefill: {
    finds: [found("Prefilled reply", "messages.1", appended({ role: "assistant", content: "{" }))],
    passes: {
      "a model that takes it": appended({ role: "assistant", content: "{" }, undefined, { model: LEGACY }),
      "a paused server-tool turn": appended({
        role: "assistant",
        content: [text("Searching."), { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} }],
      }),
      "a request for a summary": appended({ role: "assistant", content: "Done." }, undefined, {
        compaction: { type: "summarize" },
      }),
    },
  },
  sampling_parameters: {
    finds: Object.entries({ temperature: 0.2, top_p: 0.9, top_k: 1 }).map(([name, value]) =>
      found(`${name} is set, which the model refuses`, name, sent({ [name]: value })),
    ),
    passes: { "a model that takes them": sent({ model: LEGACY, temperature: 0.2 }), "the default": sent({ temperature: 1 }) },
  },
  block_binding_misused: {
    finds: [
      found("block_binding was sent without its beta header", "thinking.block_binding", sent({ thinking: DROP_BLOCK }, OTHER)),
      found(
        "block_binding was sent without adaptive thinking",
        "thinking.block_binding",
        sent({ model: "claude-sonnet-5-5", thinking: { ...DROP_BLOCK, type: "between_tools" } }),
      ),
      found("block_binding was sent and the API refused it", "thinking.block_binding", () =>
        agent({ thinking: DROP_BLOCK }).fail("thinking.adaptive.block_binding: Extra inputs are not permitted"),
      ),
    ],
    passes: {
      "its header": sent({ thinking: DROP_BLOCK }, "thinking-binding-controls-2026-08-01"),
      "no block_binding": sent({}, OTHER),
    },
  },
  fallback_not_allowed: {
    finds: [
      found(
        "claude-haiku-4-5 is not an allowed fallback for this model",
        "fallbacks.1",
        sent({ fallbacks: [{ model: "claude-opus-5" }, { model: "claude-haiku-4-5" }] }),
        '"fallbacks": "default"',
      ),
      found("A fallback that is not allowed", "fallbacks", sent({ model: ON_BEDROCK, fallbacks: "default" }), "from the client"),
    ],
    passes: {
      "a model on the list": sent({ fallbacks: [{ model: "claude-opus-5" }] }),
      "no published list": sent({ model: "claude-opus-5-5", fallbacks: [{ model: "claude-haiku-4-5" }] }),
    },
  },
  refusal: {
    finds: [
      found("The model refused 1 request (category: cyber)", null, refusing({}), "server-side fallback"),
      found("The model refused 1 request (category: cyber)", null, refusing({ model: ON_BEDROCK }), "from the client"),
    ],
    passes: { "another stop reason": () => agent().turn({ stop_reason: "max_tokens" }) },
  },
  data_retention: {
    finds: [
      found("The model needs 30-day data retention", null, () =>
        agent().fail("In order to access this model, your organization or workspace must have data retention enabled."),
      ),
    ],
    passes: { "another 400": () => agent().fail("max_tokens: Field required") },
  },
  request_refused: {
    finds: [
      found("The API refused how thinking was sent", FIRST, () =>
        agent().fail(`${FIRST}: \`thinking\` blocks in the latest assistant message cannot be modified.`),
      ),
    ],
    passes: { "a prefix mismatch": rejected },
  },
  beta_header_missing: {
    finds: [
      lacks("mid-conversation-system-clear-at-2026-08-21", "messages.1", appended(SCOPED, OTHER)),
      lacks("mid-conversation-output-config-2026-07-01", "messages.1", appended(EFFORT, OTHER)),
      lacks("mid-conversation-tool-changes-2026-07-01", "messages.1", appended({ role: "system", content: [REMOVAL] }, OTHER)),
      lacks(
        "inline-tools-2026-09-15",
        "messages.1",
        appended(
          { role: "system", content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: tool("deploy") } }] },
          OTHER,
        ),
      ),
      lacks("compact-2026-09-04", "compaction", sent({ compaction: { type: "summarize" } }, OTHER)),
      lacks(
        "compact-2026-01-12",
        "context_management",
        sent({ context_management: { edits: [{ type: "compact_20260112" }] } }, OTHER),
      ),
      lacks(
        "context-management-2025-06-27",
        "context_management",
        sent({ context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } }, OTHER),
      ),
      lacks("server-side-fallback-2026-07-01", "fallbacks", sent({ fallbacks: "default" }, OTHER)),
      lacks(
        "thinking-display-updates-2026-08-18",
        "thinking.display",
        sent({ thinking: { ...ADAPTIVE, display: "updates" } }, OTHER),
      ),
      lacks("message-threads-2026-08-12", "thread", sent({ thread: { type: "create" } }, OTHER)),
    ],
    passes: {
      "a log without headers": appended(SCOPED),
      "a header of a later date": appended(SCOPED, "mid-conversation-system-clear-at-2027-03-01"),
      "a per-message effort under Claude Code's header": appended(EFFORT, "per-turn-control-2026-07-01"),
    },
  },
  clear_at_with_tool_changes: {
    finds: [found("clear_at on a message with tool changes", "messages.1", appended({ ...SCOPED, content: [REMOVAL] }))],
    passes: { "clear_at alone": appended(SCOPED), "a tool change alone": appended({ role: "system", content: [REMOVAL] }) },
  },
  system_message_in_tool_call: {
    finds: [
      found("A system message inside a tool call", "messages.2", () =>
        agent()
          .turn()
          .edit((b) => b.messages.splice(2, 0, SCOPED))
          .turn(),
      ),
    ],
    passes: {
      "one after the result": () =>
        agent()
          .turn()
          .edit((b) => b.messages.push(SCOPED))
          .turn(),
    },
  },
  compaction_in_tool_call: {
    finds: [
      found("Compaction in the middle of a tool call", "messages.1", () =>
        agent()
          .turn()
          .edit((b) => b.messages.pop())
          .edit(compacting)
          .fail("Refused."),
      ),
    ],
    passes: { "compaction after the result": () => agent().turn().edit(compacting).fail("Overloaded", 529) },
  },
  all_tools_deferred: {
    finds: [found("Every tool is deferred", "tools", sent({ tools: [tool("deploy", { defer_loading: true })] }))],
    passes: {
      "no tools": sent({ tools: [] }),
      "one loaded tool": sent({ tools: [tool("deploy", { defer_loading: true }), tool("search")] }),
    },
  },
  priority_tier: {
    finds: [
      found("Priority Tier", "service_tier", sent({ service_tier: "priority" })),
      found("Priority Tier", "service_tier", () =>
        agent().turn({ usage: { input_tokens: 1, output_tokens: 1, service_tier: "priority" } }),
      ),
    ],
    passes: { "a model that is offered on it": sent({ model: LEGACY, service_tier: "priority" }) },
  },
  effort_changed: {
    finds: [
      found(
        "Top-level effort changed from high to low",
        "output_config.effort",
        lowerEffort({}),
        '"effort": "low"',
        "mid-conversation-output-config-2026-07-01",
      ),
      found(
        "Top-level effort changed from high to low",
        "output_config.effort",
        lowerEffort({ model: LEGACY }),
        "Keep top-level effort fixed",
      ),
    ],
    passes: {
      "another model's default": () =>
        agent({ model: "claude-opus-5-5" })
          .turn()
          .edit((b) => (b.model = "claude-fable-5-1"))
          .turn(),
    },
  },
  single_tool_calls: {
    finds: [found("12 turns in a row made one tool call each", null, () => talking(12))],
    passes: { "a shorter run": () => talking(11), "two calls a turn": () => talking(12, 2) },
  },
  progress_text_hidden: {
    finds: [found("5 tool turns in a row showed no progress text", "thinking.display", () => agent().turns(5))],
    passes: {
      "a shorter run": () => agent().turns(4),
      "a request for updates": () => agent({ thinking: { ...ADAPTIVE, display: "updates" } }).turns(5),
      "a model that writes progress as text": () => agent({ model: LEGACY }).turns(5),
    },
  },
  rejected_body_resent: {
    finds: [{ ...found("A rejected body was sent again", null, () => rejected().fail(bound(FIRST))), also: ["system_changed"] }],
    passes: {
      "a retry after an overload": () => agent().fail("Overloaded", 529).turn(),
      "a retry with drop_block": () =>
        rejected()
          .edit((b) => (b.thinking = DROP_BLOCK))
          .turn(),
    },
  },
  drop_block_left_on: {
    finds: [
      {
        ...found("drop_block hides an edit that keeps happening", "thinking.block_binding.prefix_mismatch_behavior", () =>
          dating(3),
        ),
        also: ["system_changed"],
      },
    ],
    passes: { "two edits, however long their blocks stay dropped": () => dating(2).turn() },
  },
};
