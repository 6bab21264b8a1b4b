import type { Change } from "@/lib/analysis/diff/change";
import { BETAS } from "@/lib/model/betas";
import { asObject, type JsonObject } from "@/lib/model/json";
import { toolNameOf } from "@/lib/report/name-change";
import { type Case, type Remedy, snippet } from "../fixes";

const MAX_TOOLS_SHOWN = 5;
const APPEND = "Append to messages, after the newest user message, and keep it there";

const definitionOf = ({ after }: Change): JsonObject => asObject(after[0]?.read());
const reference = (change: Change): JsonObject => ({ type: "tool_reference", name: toolNameOf(change) });

export function toolRemedy({ occurrence, exchange, rules, kind }: Case): Remedy {
  const changes = occurrence.changes.slice(0, MAX_TOOLS_SHOWN);
  if (kind === "emptied") {
    return {
      advice: "Keep sending the same tools, and turn tool use off with `tool_choice` instead.",
      snippet: snippet("Send with the unchanged tools", { tool_choice: { type: "none" } }),
    };
  }
  if (!rules.systemMessages) {
    return {
      advice:
        "Send the same tools on every request: declare all that the session may need at its start. This model takes no tool changes in messages; models that run the check do.",
    };
  }
  if (changes.every((change) => change.kind === "changed")) {
    return {
      advice:
        "Keep each tool's definition as it was first sent. Put what varies in a message, or offer the new version under a new name.",
      snippet: snippet(
        "Keep sending these definitions in tools",
        changes.map(({ before }) => before[0]?.read() ?? null),
      ),
    };
  }

  const [added, removed] = [
    changes.filter((change) => change.kind === "added"),
    changes.filter((change) => change.kind === "removed"),
  ];
  const removals = removed.map((change) => ({ type: "tool_removal", tool: reference(change) }));
  if (added.length > 0 && exchange.platform !== "bedrock" && exchange.platform !== "vertex") {
    const additions = added.map((change) => ({
      type: "tool_addition",
      tool: { type: "tool_definition", definition: definitionOf(change) },
    }));
    const fromMcp = added.some((change) => definitionOf(change).type === "mcp_toolset");
    return {
      advice:
        "Leave `tools` as it was first sent, and bring the new tool in with a `tool_addition` block in a system-role message.",
      snippet: snippet(APPEND, { role: "system", content: [...additions, ...removals] }),
      betaHeaders: fromMcp ? [BETAS.inlineTools, BETAS.mcpClient] : [BETAS.inlineTools],
    };
  }
  const message = snippet(APPEND, {
    role: "system",
    content: [...added.map((change) => ({ type: "tool_addition", tool: reference(change) })), ...removals],
  });
  const deferred = added.map((change) => ({ ...definitionOf(change), defer_loading: true }));
  return {
    advice:
      added.length > 0
        ? "Add the new tool with `defer_loading`, which is no edit, and offer it with a `tool_addition` block. This platform takes no inline tool definitions."
        : "Leave the tool in `tools`, and withdraw it with a `tool_removal` block in a system-role message.",
    snippet: added.length > 0 ? `${snippet("Add to tools", deferred)}\n\n${message}` : message,
    betaHeaders: [BETAS.toolChanges],
  };
}
