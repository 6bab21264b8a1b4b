import { isHarmful } from "@/lib/base/vocabulary";
import type { Cause, FindingView } from "@/lib/protocol/results";

/** Says how a run of `prefixscope test` can be made to show a finding. A run that never reaches the edit passes with no fix. */

export interface ProofPlan {
  /** The whole command. `TOOL` and `COMMAND` are left for the reader, and no part of it comes from the log. */
  command: string;
  /** What the run must do, and how to fill in the command. */
  steps: string[];
}

type ProvedFinding = Pick<FindingView, "cause" | "kind" | "severity" | "madeBy">;

/** The simulator has one account and is reached with no gateway, and its answers never surprise the rules. */
const NOT_SIMULATED: Cause[] = [
  "unexplained",
  "account_mismatch",
  "report_disagrees",
  "report_unrecognised",
  "gateway_changed",
  "data_retention",
  "refusal",
  "request_failed",
  "single_tool_calls",
];
const CUTS: Cause[] = ["history_truncated", "history_summarised", "turns_removed"];
const SHRINKING_KINDS = ["cleared", "shortened", "removed"];
const REPLY_CAUSES: Cause[] = ["reply_reshaped", "thinking_stripped", "thinking_gap", "thinking_restored", "signature_damaged"];
const TOOL_CAUSES: Cause[] = ["tools_changed", "tool_result_changed", "tool_input_changed", "reminder_removed"];

const STEPS_BY_KIND: Record<string, string> = {
  date: "The test moves the clock of Node and Python only. In another language, leave out `--cover new_day`, and have COMMAND give the agent one past date and then the next.",
  reserialised: "Save the conversation to the agent's real store between two messages, and load it again.",
  after_400: "Have a request get the 400 that sets off the retry.",
};

const STEPS_BY_CAUSE: Partial<Record<Cause, string>> = {
  system_changed: "Whatever the system prompt is built from must change between two turns.",
  tools_changed: "Whatever the tool list is built from must change between two turns.",
  first_message_changed: "Whatever the first message is built from must change between two turns.",
  media_changed: "Send an image or a document early in the conversation.",
  model_switch: "Have the agent switch models as it did in the log. If the switch is deliberate, change nothing, and say so.",
};

const CHOOSE_TOOL =
  "Replace TOOL with a tool that is safe to run, because the agent really runs it. Leave out `--call` if the agent has no tools.";

/** Returns null if no simulated run can show the finding. `target` is a model of the model table. */
export function planProof(finding: ProvedFinding, target: string | null): ProofPlan | null {
  const { cause, kind, severity, madeBy } = finding;
  if (madeBy === "gateway" || NOT_SIMULATED.includes(cause)) return null;
  const makesRoom =
    CUTS.includes(cause) || (SHRINKING_KINDS.includes(kind) && cause !== "system_changed" && cause !== "tools_changed");
  const callsTools = makesRoom || TOOL_CAUSES.includes(cause) || REPLY_CAUSES.includes(cause) || kind === "counter";
  const flags = [
    callsTools && "--call TOOL",
    makesRoom && "--fill",
    kind === "date" && "--cover new_day",
    REPLY_CAUSES.includes(cause) && "--cover reply_shapes",
    target !== null && /^[\w.-]+$/.test(target) && `--target ${target}`,
    !isHarmful(finding) && `--fail-on ${severity}`,
  ];
  const steps = [
    "COMMAND is a script or test that takes the agent through one conversation of several user messages.",
    callsTools && CHOOSE_TOOL,
    makesRoom && "The history must grow past the point at which the agent cuts it. `--fill` lengthens replies and tool loops.",
    Object.hasOwn(STEPS_BY_KIND, kind) ? STEPS_BY_KIND[kind] : STEPS_BY_CAUSE[cause],
  ];
  return {
    command: ["prefixscope test", ...flags.filter(Boolean), "-- COMMAND"].join(" "),
    steps: steps.filter((step) => typeof step === "string"),
  };
}
