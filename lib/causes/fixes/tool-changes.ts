import type { Change } from "@/lib/analysis/diff/change";
import { asObject, type JsonObject } from "@/lib/base/json";
import { wasConverse } from "@/lib/model/api-route";
import { BETAS } from "@/lib/model/betas";
import { toolNameOf } from "@/lib/model/blocks";
import { offers } from "../features";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";
import { keepEdit } from "./shared";

/** The fix for a changed tool list: leave `tools` as it was, and make every one of the changes in a system-role message. */

const isToolset = ({ type }: JsonObject): boolean => type === "mcp_toolset";
const referenceTo = (tool: JsonObject): JsonObject =>
  isToolset(tool)
    ? { type: "mcp_toolset_reference", server_name: toolNameOf(tool) }
    : { type: "tool_reference", name: toolNameOf(tool) };
const addition = (tool: JsonObject): JsonObject => ({ type: "tool_addition", tool });
const removal = (tool: JsonObject): JsonObject => ({ type: "tool_removal", tool: referenceTo(tool) });

interface Plan {
  /** Declared already, so that naming them is enough. */
  offered: JsonObject[];
  withdrawn: JsonObject[];
  added: JsonObject[];
  edited: JsonObject[];
}

function planOf({ changes, exchange: { tools } }: Subject): Plan {
  const plan: Plan = { offered: [], withdrawn: [], added: [], edited: [] };
  const sides = ({ before, after }: Change): JsonObject[] => [before, after].map(([side]) => asObject(side?.read()));
  for (const change of changes) {
    const [old = {}, current = {}] = sides(change);
    const sent = tools.byName.get(toolNameOf(current));
    const { cache_control, defer_loading, ...definition } = asObject(sent && tools.readAsSent(sent));
    const [was, is] = [old, current].map(({ defer_loading, ...rest }) => JSON.stringify(rest));
    if (change.kind === "removed" || (defer_loading === true && change.kind === "changed" && !old.defer_loading))
      plan.withdrawn.push(old);
    else plan[change.kind === "added" ? "added" : was === is ? "offered" : "edited"].push(definition);
  }
  return plan;
}

function inMessage(advice: string, content: JsonObject[], betaHeaders: string[], first: FixStep[] = []): Remedy {
  return {
    advice,
    steps: [{ do: "resend", part: "tools" }, ...first, { do: "append", message: { role: "system", content } }],
    betaHeaders,
  };
}

/** Without inline definitions, a tool is declared as deferred and then named. A new version needs a new name. */
function byDeferring(subject: Subject, { added, edited }: Plan, named: JsonObject[]): Remedy {
  const declared = subject.between?.[0].exchange.tools;
  const renamed = edited.map((tool) => {
    let version = 2;
    while (declared?.byName.has(`${toolNameOf(tool)}_v${version}`)) version++;
    return { ...tool, name: `${toolNameOf(tool)}_v${version}` };
  });
  // A server tool's name is fixed, and the API refuses a list in which every tool is deferred.
  const fixedName = edited.some(({ type = "custom" }) => type !== "custom") || added.some(isToolset);
  if (fixedName || !declared?.tools.some(({ deferred }) => !deferred))
    return keepEdit(
      subject,
      "Declare every tool that the session may need in its first request, and keep each definition. This platform cannot take this change in a message, so here it stays, and all thinking before it must go.",
    );
  const deferred = [...added, ...renamed];
  const versions =
    edited.length > 0
      ? " Offer a new version under a new name, and withdraw the old one. From then on, use the new name wherever you change or withdraw that tool."
      : "";
  return inMessage(
    `Keep the tools that were sent. Add a new one with \`defer_loading\`, which is no edit, and offer it with a \`tool_addition\` block: this platform takes no inline definitions.${versions}`,
    [...deferred.map(referenceTo).map(addition), ...named, ...edited.map(removal)],
    [BETAS.toolChanges],
    [{ do: "add_tools", tools: deferred.map((tool) => ({ ...tool, defer_loading: true })) }],
  );
}

export function changeToolsInMessage(subject: Subject): Remedy {
  if (wasConverse(subject.exchange))
    return keepEdit(
      subject,
      "Send the same tools on every request: declare all that the session may need at its start. The Converse API takes no tool changes in messages, so a change stays, and all thinking before it must go.",
    );
  if (!offers("toolChanges", subject.request))
    return {
      advice:
        "Send the same tools on every request: declare all that the session may need at its start. This model takes no tool changes in messages; models that run the check do.",
    };
  const plan = planOf(subject);
  const { offered, withdrawn, added, edited } = plan;
  const named = [...offered.map(referenceTo).map(addition), ...withdrawn.map(removal)];
  const defined = [...added, ...edited];
  if (defined.length === 0)
    return inMessage(
      `Leave \`tools\` as it was sent, and offer or withdraw a tool with a \`tool_addition\` or \`tool_removal\` block in a system-role message.${withdrawn.some(isToolset) ? " Keep the toolset's server in `mcp_servers`." : ""}`,
      named,
      [BETAS.toolChanges],
    );
  if (!offers("inlineTools", subject.request)) return byDeferring(subject, plan, named);
  return inMessage(
    `Leave \`tools\` as it was sent, and define a new or changed tool in a \`tool_addition\` block of a system-role message.${edited.length > 0 ? " Keep what varies out of definitions." : ""}`,
    [...defined.map((definition) => addition({ type: "tool_definition", definition })), ...named],
    defined.some(isToolset) ? [BETAS.inlineTools, BETAS.mcpClient] : [BETAS.inlineTools],
  );
}
