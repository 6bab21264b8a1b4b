import { type Case, instruction, type Remedy, snippet } from "@/lib/causes/fixes";
import { BETAS } from "@/lib/model/betas";
import { effortIn } from "@/lib/model/blocks";
import type { LintCause, NoteCause } from "@/lib/model/causes";
import { asObject, asString } from "@/lib/model/json";

const advise = (advice: string) => (): Remedy => ({ advice });

const hasFallbacks = ({ exchange: { platform } }: Case): boolean =>
  platform !== "bedrock" && platform !== "vertex" && platform !== "foundry";

export const LINT_REMEDIES: Record<LintCause, (subject: Case) => Remedy> & Partial<Record<NoteCause, (subject: Case) => Remedy>> =
  {
    forced_tool_choice: ({ exchange, rules }) => {
      const name = asString(asObject(exchange.params.tool_choice).name);
      const asked = instruction(name ? `Answer by calling the ${name} tool.` : "Answer by calling one of the tools.", rules);
      return {
        advice: "Use tool_choice auto with an explicit instruction and strict tools, or structured output.",
        snippet: `${snippet("In the request", { tool_choice: { type: "auto" } })}\n\n${asked}`,
      };
    },
    thinking_config_refused: () => ({
      advice: "Use adaptive thinking, and set how much with effort.",
      snippet: snippet("In the request", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }),
    }),
    prefill: advise("End the request with a user message. Ask for the format in an instruction, or use structured output."),
    sampling_parameters: advise("Leave out temperature, top_p and top_k."),
    block_binding_misused: () => ({
      advice: "Send block_binding only with adaptive thinking and its beta header, and check that no gateway drops the header.",
      betaHeaders: [BETAS.bindingControls],
    }),
    beta_header_missing: ({ occurrence: { detail } }) => ({
      advice: "Add the header to anthropic-beta.",
      betaHeaders: detail ? [detail] : [],
    }),
    clear_at_with_tool_changes: advise("Put the tool changes in a system-role message of their own, without clear_at."),
    system_message_in_tool_call: advise("Put the system-role message after the user message that holds the tool results."),
    effort_changed: ({ exchange, rules }) => ({
      advice: "Keep top-level effort fixed. Where the model takes per-message effort, change it that way, which keeps the cache.",
      ...(rules.systemMessages && {
        snippet: snippet("Append after a user message with new input", {
          role: "system",
          content: [],
          output_config: { effort: effortIn(exchange.params) ?? rules.defaultEffort },
        }),
        betaHeaders: [BETAS.perMessageEffort],
      }),
    }),
    fallback_not_allowed: (subject) =>
      hasFallbacks(subject)
        ? {
            advice: "Name an allowed fallback, or let the API choose.",
            snippet: snippet("In the request", { fallbacks: "default" }),
            betaHeaders: [BETAS.fallback],
          }
        : { advice: "This platform has no fallbacks parameter. Retry on another model from the client." },
    refusal: (subject) =>
      hasFallbacks(subject)
        ? {
            advice: "Handle stop_reason refusal, and consider a server-side fallback.",
            snippet: snippet("In the request", { fallbacks: "default" }),
            betaHeaders: [BETAS.fallback],
          }
        : {
            advice:
              "Handle stop_reason refusal, and retry on another model from the client: this platform has no fallbacks parameter.",
          },
    single_tool_calls: () => ({
      advice: "If these calls are independent, ask for them in one turn.",
      snippet: snippet("Append after each user message, and keep every earlier copy in place", {
        role: "system",
        clear_at: "next_user_message",
        content: "Make all tool calls that do not depend on each other in this one turn.",
      }),
      betaHeaders: [BETAS.clearAt],
    }),
    drop_block_left_on: advise("Fix the edit, then test with prefix_mismatch_behavior set to error, so that the next one shows."),
    rejected_body_resent: advise("Do not retry this 400 unchanged. Undo the edit or remove the failing blocks first."),
    compaction_in_tool_call: advise("Compact only after every tool call has its result."),
    all_tools_deferred: advise("Leave at least one tool without defer_loading."),
    priority_tier: advise("Leave out service_tier, and plan capacity without Priority Tier."),
    progress_text_hidden: () => ({
      advice: "If people watch the agent work, ask for progress text, which arrives in thinking blocks.",
      snippet: snippet("In the request", { thinking: { type: "adaptive", display: "updates" } }),
      betaHeaders: [BETAS.displayUpdates],
    }),
    data_retention: advise(
      "This model is not offered under zero data retention. Turn on 30-day retention for the workspace, or use another model.",
    ),
    request_refused: advise("Send the latest assistant message back exactly as it was returned."),
    cache_only: advise(
      "Keep tools, keys and parameters in the same order and with the same values, so that the cached prompt is reused.",
    ),
    media_url_changed: advise("If the bytes behind the URL can change, send base64 or a file_id."),
    attribution_block: advise("Have the gateway remove the block, or the client leave it out."),
    model_unconfirmed: advise("Add or correct the model in the file that PREFIXSCOPE_MODELS names."),
  };
