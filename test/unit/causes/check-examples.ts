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
/** With no response logged, the API has not accepted the request. */
const unanswered = (sender: Agent) => {
  sender.send(undefined);
  return sender;
};
const asked = (body: object) => () => unanswered(agent(body));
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

const FILES = Array.from({ length: 12 }, (_, index) => `src/module-${index}.ts`);

/** Reads one file per turn. The user's message may have listed the files. */
function reading(paths: string[], listed: string[], body = {}) {
  const reader = agent({ messages: [{ role: "user", content: [text(`Review these: ${listed.join(", ")}`)] }], ...body });
  for (const path of paths) reader.turn({ content: [reader.thinking(), { ...reader.call(), input: { path } }] });
  return reader;
}

/** Each tool call comes with progress text, in a second thinking block. */
function updating(turns: number, body: object = { stream: true }) {
  const worker = agent(body);
  for (let turn = 0; turn < turns; turn++) worker.turn({ content: [worker.thinking(), worker.thinking(), worker.call()] });
  return worker;
}

const editing = (...edits) => edits.reduce((editor, edit) => editor.edit(edit).turn(), agent({ thinking: DROP_BLOCK }).turn());
const refused = (example: Example): Example => ({ ...example, severity: "break", says: "The API refused 1 request with a 400." });
const afterReply =
  (...messages) =>
  () =>
    agent()
      .turn({ content: [text("The cart is fixed, and its tests pass.")] })
      .edit((b) => b.messages.splice(2, 1, ...messages))
      .turn();
const GO_ON = { role: "user", content: [text("Go on.")] };
const INLINE = {
  role: "system",
  content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: tool("deploy") } }],
};
const MISPLACED = "A system-role message is in the wrong place";

const rejected = () => agent().turn().edit(changeDate).fail(bound(FIRST));

const REMOVED_BY_VERSION = "temperature is set, which every model refuses from API version 2026-10-21 on";
const onVersion = (version: string, body: object) => () =>
  unanswered(Object.assign(agent(body), { request: { headers: { "anthropic-version": version } } }));

const CLAUDE_ON_GOOGLE = "https://claude.googleapis.com/v1/messages";
const CONVERSE = `https://bedrock-runtime.us-east-1.amazonaws.com/model/${ON_BEDROCK}/converse`;
const to =
  (url: string | undefined, body: object, ...messages: object[]) =>
  () =>
    unanswered(Object.assign(agent(body), { request: { url } }).edit((b) => b.messages.push(...messages)));

const CREATE = { thread: { type: "create" } };
const editingContext = (...edits: object[]) => ({ context_management: { edits } });

/** Creates a thread, and leaves the agent with the first continuation as its next request. */
function threaded(changes: object = {}, created: object = {}) {
  const sender = agent({ ...CREATE, ...created }).turn();
  const thread = { type: "continue", previous_message_id: sender.log.records[0].response.body.id };
  const continuation = { thread, system: undefined, tools: undefined, messages: sender.messages.slice(-1) };
  return sender.edit((b) => Object.assign(b, continuation, changes));
}
const continuedOnce = () => {
  const sender = threaded();
  sender.send({ status: 200, body: sender.reply() });
  return sender;
};
const misuse = (kind: string, ...example: Parameters<typeof found>): Example => ({ ...found(...example), kind });

const marking = (index: number) => () =>
  agent()
    .turn()
    .edit((b) => (b.messages[1].content[index].cache_control = { type: "ephemeral" }))
    .turn();

export const CHECKS: Catalogue = {
  thread_misused: {
    finds: [
      refused(
        misuse(
          "setup_resent",
          "A request that continues a thread sent `system`",
          "system",
          () => threaded({ system: "Be brief." }).fail("system is not permitted when continuing a thread"),
          "append a system-role message",
          "Leave out system",
        ),
      ),
      misuse(
        "setup_resent",
        "A request that continues a thread sent `tools`",
        "tools",
        () => unanswered(threaded({ tools: [tool("deploy")] })),
        "`tool_addition`",
      ),
      refused(
        misuse(
          "setting_changed",
          "A request that continues a thread changed `model`",
          "model",
          () => threaded({ model: "claude-fable-5-2" }).fail("These fields differ: model"),
          '"model": "claude-fable-5-1"',
        ),
      ),
      misuse(
        "setting_changed",
        "A request that continues a thread changed `output_config`",
        "output_config",
        () => threaded({ output_config: { effort: "low" } }).turn(),
        "start a new thread",
      ),
      misuse("continued_twice", "One reply of a thread was continued twice", "thread.previous_message_id", () =>
        unanswered(continuedOnce()),
      ),
      misuse(
        "context_editing",
        "A thread was combined with context editing",
        "context_management",
        asked({ ...CREATE, ...editingContext({ type: "clear_tool_uses_20250919" }) }),
      ),
      misuse(
        "compaction",
        "A thread was combined with compaction",
        "context_management",
        asked({ ...CREATE, ...editingContext({ type: "compact_20260112" }) }),
      ),
      misuse(
        "compaction",
        "A thread was combined with compaction",
        "compaction",
        asked({ ...CREATE, compaction: { type: "summarize" } }),
      ),
      misuse(
        "token_count",
        "A token count was sent with `thread`",
        "thread",
        to("https://api.anthropic.com/v1/messages/count_tokens", CREATE),
      ),
      refused(
        found('The API refused a request of a thread: "thread: too many cache markers"', "thread", () =>
          agent(CREATE).fail("thread: too many cache markers"),
        ),
      ),
    ],
    passes: {
      "a continuation with only new messages": continuedOnce,
      "a retry after an overload": () => threaded().fail("Overloaded", 529).turn(),
      "another max_tokens": () => threaded({ max_tokens: 100 }).turn(),
      "another token for an MCP server": () =>
        threaded(
          { mcp_servers: [{ name: "docs", authorization_token: "b" }] },
          { mcp_servers: [{ name: "docs", authorization_token: "a" }] },
        ).turn(),
      "the context edit that keeps all thinking": sent({
        ...CREATE,
        ...editingContext({ type: "clear_thinking_20251015", keep: "all" }),
      }),
      "a thread that has expired": () => threaded().fail("The thread was not found.", 404),
      "a missing beta header": () => agent(CREATE).fail("thread: Extra inputs are not permitted"),
    },
  },
  cache_marker_on_thinking: {
    finds: [
      found("A thinking block has cache_control", FIRST, marking(0), `Leave out ${FIRST}.cache_control`),
      refused(
        found("A thinking block has cache_control", FIRST, () =>
          agent()
            .turn()
            .edit((b) => (b.messages[1].content[0].cache_control = { type: "ephemeral" }))
            .fail(`${FIRST}.thinking.cache_control: Extra inputs are not permitted`),
        ),
      ),
    ],
    passes: { "a marker on the tool call after it": marking(1) },
  },
  forced_tool_choice: {
    finds: [
      found(
        "The request forces a tool call",
        "tool_choice",
        sent({ tool_choice: { type: "tool", name: "run_tests" } }),
        "calling the run_tests tool",
      ),
      found("The request forces a tool call", "tool_choice", sent({ tool_choice: { type: "any" } }), "calling one of the tools"),
    ],
    passes: {
      "a model that takes it": sent({ model: LEGACY, tool_choice: { type: "any" } }),
      auto: sent({ tool_choice: { type: "auto" } }),
    },
  },
  thinking_config_refused: {
    finds: [
      ...[{ type: "disabled" }, { type: "enabled", budget_tokens: 2000 }, { type: "between_tools" }].map((thinking) =>
        found(`Thinking is set to "${thinking.type}", which the model refuses`, "thinking.type", asked({ thinking })),
      ),
      found(
        'Thinking is set to "disabled", which the model refuses at max effort',
        "thinking.type",
        asked({ model: "claude-opus-5", thinking: { type: "disabled" }, output_config: { effort: "max" } }),
      ),
      found(
        'Thinking is set to "disabled", which the model refuses at xhigh effort',
        "thinking.type",
        asked({ model: "claude-haiku-5-5", thinking: { type: "disabled" }, output_config: { effort: "xhigh" } }),
      ),
    ],
    passes: {
      "a model that refuses only budgets": sent({ model: "claude-haiku-5-5", thinking: { type: "disabled" } }),
      "between_tools on Sonnet 5.5": sent({ model: "claude-sonnet-5-5", thinking: { type: "between_tools" } }),
      "thinking off at high effort": sent({ model: "claude-opus-5", thinking: { type: "disabled" } }),
    },
  },
  prefill: {
    finds: [found("The request ends with a prefilled reply", "messages.1", appended({ role: "assistant", content: "{" }))],
    passes: {
      "a model that takes it": appended({ role: "assistant", content: "{" }, undefined, { model: LEGACY }),
      "a resumption": appended({ role: "assistant", content: "Half of" }, undefined, {
        resumption: { type: "enabled", token: "t" },
      }),
      "a retry with a fallback credit": appended({ role: "assistant", content: "Half of" }, undefined, {
        fallback_credit_token: "t",
      }),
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
    finds: [
      ...Object.entries({ temperature: 0.2, top_p: 0.9, top_k: 1 }).map(([name, value]) =>
        found(`${name} is set, which the model refuses`, name, asked({ [name]: value })),
      ),
      found(
        REMOVED_BY_VERSION,
        "temperature",
        onVersion("2026-10-21", { model: LEGACY, temperature: 1 }),
        "even at their default",
      ),
      refused(
        found(REMOVED_BY_VERSION, "temperature", () =>
          agent({ temperature: 1 }).fail("temperature: Extra inputs are not permitted"),
        ),
      ),
    ],
    passes: {
      "a model that takes them": sent({ model: LEGACY, temperature: 0.2 }),
      "the default": sent({ temperature: 1 }),
      "the default on the earlier API version": onVersion("2023-06-01", { temperature: 1 }),
      "none on the new API version": onVersion("2026-10-21", {}),
    },
  },
  block_binding_misused: {
    finds: [
      found("block_binding was sent without its beta header", "thinking.block_binding", sent({ thinking: DROP_BLOCK }, OTHER)),
      found(
        "block_binding was sent without adaptive thinking",
        "thinking.block_binding",
        sent({ model: "claude-sonnet-5-5", thinking: { ...DROP_BLOCK, type: "between_tools" } }),
      ),
      refused(
        found("block_binding was sent and the API did not accept it", "thinking.block_binding", () =>
          agent({ thinking: DROP_BLOCK }).fail("thinking.adaptive.block_binding: Extra inputs are not permitted"),
        ),
      ),
    ],
    passes: {
      "its header": sent({ thinking: DROP_BLOCK }, "thinking-binding-controls-2026-08-01"),
      "its header of a later date": sent({ thinking: DROP_BLOCK }, "thinking-binding-controls-2027-02-01"),
      "a thinking without a type": sent({ thinking: { block_binding: DROP_BLOCK.block_binding } }),
      "no block_binding": sent({}, OTHER),
    },
  },
  fallback_not_allowed: {
    finds: [
      found(
        "claude-haiku-4-5 is not an allowed fallback for this model",
        "fallbacks.1",
        asked({ fallbacks: [{ model: "claude-opus-5" }, { model: "claude-haiku-4-5" }] }),
        '"fallbacks": "default"',
      ),
      found(
        "A server-side fallback is not available on this platform",
        "fallbacks",
        asked({ model: ON_BEDROCK, fallbacks: "default" }),
        "from the client",
      ),
      found(
        "A server-side fallback is not available on this model",
        "fallbacks",
        asked({ model: "claude-haiku-5-5", fallbacks: [{ model: "claude-haiku-4-5" }] }),
        "from the client",
      ),
    ],
    passes: {
      "the Claude API on Google Cloud": to(CLAUDE_ON_GOOGLE, { fallbacks: "default" }),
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
      refused(
        found("The model needs 30-day data retention", null, () =>
          agent().fail("In order to access this model, your organization or workspace must have data retention enabled."),
        ),
      ),
    ],
    passes: { "another 400": () => agent().fail("max_tokens: Field required") },
  },
  request_refused: {
    finds: [
      found(
        `The log shows no edit behind this error: "${FIRST}: \`thinking\` blocks in the latest assistant message cannot be modified."`,
        FIRST,
        () => agent().fail(`${FIRST}: \`thinking\` blocks in the latest assistant message cannot be modified.`),
      ),
    ],
    passes: { "a prefix mismatch": rejected },
  },
  beta_header_missing: {
    finds: [
      lacks("mid-conversation-system-clear-at-2026-08-21", "messages.1", appended(SCOPED, OTHER)),
      lacks("mid-conversation-output-config-2026-07-01", "messages.1", appended(EFFORT, OTHER)),
      lacks("mid-conversation-tool-changes-2026-07-01", "messages.1", appended({ role: "system", content: [REMOVAL] }, OTHER)),
      lacks("inline-tools-2026-09-15", "messages.1", appended(INLINE, OTHER)),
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
      lacks("compact-2026-09-04", "compaction", sent({ compaction: { type: "summarize" } }, "compact-2026-01-12")),
      lacks("server-side-fallback-2026-07-01", "fallbacks", sent({ fallbacks: "default" }, "server-side-fallback-2026-06-01")),
      lacks(
        "mid-conversation-system-clear-at-2026-08-21",
        "messages.1",
        appended(SCOPED, "mid-conversation-system-clear-at-2026-01-01"),
      ),
      lacks("message-threads-2026-08-12", "thread", sent({ thread: { type: "create" } }, OTHER)),
    ],
    passes: {
      "a list of fallbacks under the earlier header": sent(
        { fallbacks: [{ model: "claude-opus-5" }] },
        "server-side-fallback-2026-06-01",
      ),
      "a log without headers": appended(SCOPED),
      "a header of a later date": appended(SCOPED, "mid-conversation-system-clear-at-2027-03-01"),
      "a per-message effort under Claude Code's header": appended(EFFORT, "per-turn-control-2026-07-01"),
    },
  },
  clear_at_with_tool_changes: {
    finds: [found("A message with tool changes has clear_at", "messages.1", appended({ ...SCOPED, content: [REMOVAL] }))],
    passes: { "clear_at alone": appended(SCOPED), "a tool change alone": appended({ role: "system", content: [REMOVAL] }) },
  },
  system_message_in_tool_call: {
    finds: [
      found("A system-role message came between a tool call and its result", "messages.2", () =>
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
      refused(
        found("Compaction was used in the middle of a tool call", "messages.1", () =>
          agent()
            .turn()
            .edit((b) => b.messages.pop())
            .edit(compacting)
            .fail("Refused."),
        ),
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
      found("The request uses Priority Tier", "service_tier", sent({ service_tier: "priority" })),
      found("The request uses Priority Tier", "service_tier", () =>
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
        "cannot be set for a single message",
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
    finds: [
      found("12 turns in a row made one tool call each, though all their inputs were known at the start", null, () =>
        reading(FILES, FILES),
      ),
    ],
    passes: {
      "a shorter run": () => reading(FILES.slice(1), FILES),
      "steps that may depend on each other": () => reading(FILES, FILES.slice(0, 1)),
      polling: () =>
        reading(
          FILES.map(() => FILES[0]),
          FILES,
        ),
      "a client that wants one call a turn": () =>
        reading(FILES, FILES, { tool_choice: { type: "auto", disable_parallel_tool_use: true } }),
    },
  },
  progress_text_hidden: {
    finds: [
      found(
        "The progress text between tool calls arrives as empty thinking blocks",
        "thinking.display",
        () => updating(3),
        '"display": "updates"',
      ),
    ],
    passes: {
      "a shorter run": () => updating(2),
      "a run that nobody watches": () => updating(9, {}),
      "a tool loop with nothing to show": () => agent({ stream: true }).turns(20),
      "a request for updates": () => updating(9, { stream: true, thinking: { ...ADAPTIVE, display: "updates" } }),
      "a model that writes progress as text": () => updating(9, { stream: true, model: LEGACY }),
    },
  },
  system_message_misplaced: {
    finds: [
      found(
        MISPLACED,
        "messages.2",
        afterReply({ role: "system", content: "Be brief." }, GO_ON),
        "Move messages.2 to messages.3",
      ),
      found(
        MISPLACED,
        "messages.3",
        afterReply(GO_ON, { role: "system", content: "Be brief." }, GO_ON),
        "Move messages.3 to messages.4",
      ),
      found(MISPLACED, "messages.0", () =>
        agent()
          .edit((b) => b.messages.unshift({ role: "system", content: "Be brief." }))
          .turn(),
      ),
    ],
    passes: {
      "one after a user message": afterReply(GO_ON, { role: "system", content: "Be brief." }),
      "one that only sets the effort": afterReply(EFFORT, GO_ON),
      "one after a server tool's result": () =>
        agent()
          .turn({ content: [{ type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [] }] })
          .edit((b) => b.messages.splice(2, 1, SCOPED))
          .turn(),
    },
  },
  feature_unavailable: {
    finds: [
      found(
        "A system-role message is not available in the Converse API",
        "messages.1",
        to(CONVERSE, {}, { role: "system", content: "Be brief." }),
        "newest user message",
      ),
      found(
        "A message thread is not available on this platform",
        "thread",
        asked({ model: ON_BEDROCK, ...CREATE }),
        "Leave out `thread`",
      ),
      found(
        "Compaction at a threshold is not available on this model",
        "context_management",
        asked({ model: LEGACY, ...editingContext({ type: "compact_20260112" }) }),
      ),
      found(
        "A per-message effort is not available on this platform",
        "messages.1",
        to(undefined, { model: "anthropic.claude-sonnet-5-5" }, EFFORT),
      ),
      found(
        "A per-message effort is not available on this model",
        "messages.1",
        to(undefined, { model: "claude-fable-5" }, EFFORT),
      ),
      found(
        "A per-message effort is not available on this platform",
        "messages.1",
        to(undefined, { model: "anthropic.claude-opus-5" }, EFFORT),
      ),
      found(
        "A per-message effort is not available without adaptive thinking",
        "messages.1",
        to(undefined, { model: "claude-haiku-5-5", thinking: { type: "disabled" } }, EFFORT),
      ),
      found(
        "An inline tool definition is not available on this platform",
        "messages.1",
        to(undefined, { model: ON_BEDROCK }, INLINE),
      ),
      found(
        "A system-role message is not available on this model",
        "messages.1",
        to(undefined, { model: LEGACY }, { role: "system", content: "Be brief." }),
      ),
      found(
        "On-demand compaction is not available on this platform",
        "compaction",
        asked({ model: ON_BEDROCK, compaction: { type: "summarize" } }),
      ),
      found(
        "On-demand compaction is not available together with context_management",
        "compaction",
        asked({ compaction: { type: "summarize" }, context_management: { edits: [] } }),
      ),
    ],
    passes: {
      "the same on a model and platform that have it": appended(EFFORT, undefined, { model: "claude-opus-5" }),
      "an inline tool": appended(INLINE),
      "an inline tool on claude.googleapis.com": to(CLAUDE_ON_GOOGLE, {}, INLINE),
      "compaction in a thread, which has a check of its own": asked({ ...CREATE, compaction: { type: "summarize" } }),
    },
  },
  request_failed: {
    finds: [
      found('The API answered a request with a 400: "prompt is too long: 1200000 tokens"', null, () =>
        agent().turns(2).fail("prompt is too long: 1200000 tokens"),
      ),
    ],
    passes: { "an overload": () => agent().fail("Overloaded", 529), "a 400 that a finding explains": rejected },
  },
  rejected_body_resent: {
    finds: [
      {
        ...found("A rejected request was sent again unchanged", null, () => rejected().fail(bound(FIRST))),
        also: ["system_changed"],
      },
    ],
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
        ...found("drop_block is hiding several different edits", "thinking.block_binding.prefix_mismatch_behavior", () =>
          editing(
            changeDate,
            (b) => b.tools.pop(),
            (b) => (b.messages[0].content[0].text = "Other work."),
          ),
        ),
        also: ["system_changed", "tools_changed", "first_message_changed"],
      },
    ],
    passes: { "one edit that keeps happening, which its own finding tells": () => editing(...Array(6).fill(changeDate)) },
  },
};
