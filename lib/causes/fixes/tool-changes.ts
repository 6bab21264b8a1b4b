import { asObject, type JsonObject } from "@/lib/base/json";
import { wasConverse } from "@/lib/log/format-traits";
import { BETAS } from "@/lib/model/betas";
import { getToolName } from "@/lib/model/blocks";
import { canRecommend, canUse, explainLibraryLoss } from "../features";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";
import { addUserText, keepEdit } from "./shared";

/**
 * The fix for a changed tool list: send `tools` as before, and make the same changes with blocks in a system-role message.
 * Removing the tool "deploy" becomes `{type: "tool_removal", tool: {type: "tool_reference", name: "deploy"}}`.
 *
 * Invariant: after the fix, the model is offered the same tools that the edited request offered.
 */

const isToolset = ({ type }: JsonObject): boolean => type === "mcp_toolset";

function referToTool(tool: JsonObject): JsonObject {
  const name = getToolName(tool);
  return isToolset(tool) ? { type: "mcp_toolset_reference", server_name: name } : { type: "tool_reference", name };
}

const offerByName = (tool: JsonObject): JsonObject => ({ type: "tool_addition", tool: referToTool(tool) });
const offerInline = (definition: JsonObject): JsonObject => ({
  type: "tool_addition",
  tool: { type: "tool_definition", definition },
});
const withdraw = (tool: JsonObject): JsonObject => ({ type: "tool_removal", tool: referToTool(tool) });

/** Tool definitions, by what the edit did to them. */
interface ToolChanges {
  /** Declared before with `defer_loading`, and now loaded. Offering them by name is enough. */
  undeferred: JsonObject[];
  /** Removed, or newly deferred. */
  withdrawn: JsonObject[];
  added: JsonObject[];
  edited: JsonObject[];
}

const stringifyDefinition = ({ defer_loading, ...definition }: JsonObject): string => JSON.stringify(definition);

function classifyChanges({ changes, exchange: { tools } }: Subject): ToolChanges {
  const result: ToolChanges = { undeferred: [], withdrawn: [], added: [], edited: [] };
  for (const { kind, before, after } of changes) {
    const old = asObject(before[0]?.read());
    const current = asObject(after[0]?.read());
    const sent = tools.byName.get(getToolName(current));
    const { cache_control, defer_loading, ...definition } = asObject(sent && tools.readAsSent(sent));
    const becameDeferred = kind === "changed" && defer_loading === true && !old.defer_loading;
    if (kind === "removed" || becameDeferred) result.withdrawn.push(old);
    else if (kind === "added") result.added.push(definition);
    else if (stringifyDefinition(old) === stringifyDefinition(current)) result.undeferred.push(definition);
    else result.edited.push(definition);
  }
  return result;
}

/** Restores `tools`, applies `declarations`, and appends `blocks` in a system-role message. */
function appendToolMessage(advice: string, blocks: JsonObject[], betaHeaders: string[], declarations: FixStep[] = []): Remedy {
  return {
    advice,
    steps: [{ do: "resend", part: "tools" }, ...declarations, { do: "append", message: { role: "system", content: blocks } }],
    betaHeaders,
  };
}

/**
 * For a platform without inline definitions: each new tool is added to `tools` as deferred, which is not an edit, and then
 * offered by name. An edited tool needs a new name, so "search" becomes "search_v2".
 */
function declareAsDeferred(subject: Subject, { added, edited }: ToolChanges, byName: JsonObject[]): Remedy {
  const declared = subject.between?.[0].exchange.tools;
  const renamed = edited.map((tool) => {
    let version = 2;
    while (declared?.byName.has(`${getToolName(tool)}_v${version}`)) version++;
    return { ...tool, name: `${getToolName(tool)}_v${version}` };
  });
  // A server tool cannot be renamed, and the API refuses a list in which every tool is deferred.
  const cannotBeDeferred = edited.some(({ type = "custom" }) => type !== "custom") || added.some(isToolset);
  if (cannotBeDeferred || !declared?.tools.some(({ deferred }) => !deferred))
    return keepEdit(
      subject,
      "Declare every tool that the session may need in its first request, and keep each definition. This platform cannot take this change in a message, so keep the change and remove all earlier thinking.",
    );
  const deferred = [...added, ...renamed];
  const renamingAdvice =
    edited.length > 0
      ? " Offer a new version under a new name, and withdraw the old one. From then on, use the new name wherever you change or withdraw that tool."
      : "";
  return appendToolMessage(
    `Keep the tools that were sent. Add a new one with \`defer_loading\`, which does not affect thinking, and offer it with a \`tool_addition\` block: this platform takes no inline definitions.${renamingAdvice}`,
    [...deferred.map(offerByName), ...byName, ...edited.map(withdraw)],
    [BETAS.toolChanges],
    [{ do: "add_tools", tools: deferred.map((tool) => ({ ...tool, defer_loading: true })) }],
  );
}

/** The fix for a client that sends no tools when it wants an answer in words. */
export function turnToolUseOff({ exchange }: Subject): Remedy {
  const resend: FixStep = { do: "resend", part: "tools" };
  if (wasConverse(exchange))
    return {
      advice:
        "Keep sending the same tools. The Converse API cannot turn tool use off, so ask for that in the newest user message.",
      steps: [resend, addUserText("Answer this message without calling a tool.")],
    };
  return {
    advice: "Keep sending the same tools, and turn tool use off with `tool_choice` instead.",
    steps: [resend, { do: "set", fields: { tool_choice: { type: "none" } } }],
  };
}

export function changeToolsInMessage(subject: Subject): Remedy {
  const obstacle = wasConverse(subject.exchange)
    ? "the Converse API takes no tool changes in messages"
    : explainLibraryLoss("toolChanges", subject.request);
  if (obstacle)
    return keepEdit(
      subject,
      `Send the same tools on every request: declare all that the session may need at its start. To withdraw one, say so in the newest user message and refuse its calls in your own code, as ${obstacle}. If you keep this change instead, remove all earlier thinking.`,
    );
  if (!canUse("toolChanges", subject.request))
    return {
      advice:
        "Send the same tools on every request: declare all that the session may need at its start. This model takes no tool changes in messages. The models that verify thinking against the conversation do take them.",
    };
  const toolChanges = classifyChanges(subject);
  const { undeferred, withdrawn, added, edited } = toolChanges;
  const byName = [...undeferred.map(offerByName), ...withdrawn.map(withdraw)];
  const definitions = [...added, ...edited];
  if (definitions.length === 0) {
    const toolsetAdvice = withdrawn.some(isToolset) ? " Keep the toolset's server in `mcp_servers`." : "";
    return appendToolMessage(
      `Leave \`tools\` as it was sent, and offer or withdraw a tool with a \`tool_addition\` or \`tool_removal\` block in a system-role message.${toolsetAdvice}`,
      byName,
      [BETAS.toolChanges],
    );
  }
  if (!canRecommend("inlineTools", subject.request)) return declareAsDeferred(subject, toolChanges, byName);
  const editAdvice = edited.length > 0 ? " Keep values that change out of tool definitions." : "";
  return appendToolMessage(
    `Leave \`tools\` as it was sent, and define a new or changed tool in a \`tool_addition\` block of a system-role message.${editAdvice}`,
    [...definitions.map(offerInline), ...byName],
    definitions.some(isToolset) ? [BETAS.inlineTools, BETAS.mcpClient] : [BETAS.inlineTools],
  );
}
