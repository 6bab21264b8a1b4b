import { paramDiffers } from "@/lib/analysis/diff/ignored-differences";
import { firstRespelled } from "@/lib/analysis/diff/parent-diff";
import { defineCheck } from "../rule";

const CHANGED = {
  tools: "The order of the tools, or of keys in a schema,",
  input: "The order of keys in a tool call's input",
  tool_choice: "The tool_choice parameter",
  speed: "The speed parameter",
};

export default defineCheck<{ what: keyof typeof CHANGED }>({
  title: "A change that costs only cache",
  severity: "note",
  detect({ exchange, link }) {
    if (!link) return null;
    const [{ parent }, { tools }] = [link, exchange];
    if (parent.tools.hash === tools.hash && parent.tools.layout !== tools.layout) return { path: "tools", what: "tools" };
    const call = firstRespelled(link, "inputLayout");
    if (call) return { path: `${call}.input`, what: "input" };
    const what = (["tool_choice", "speed"] as const).find((name) => paramDiffers(parent, exchange, name));
    return what && { path: what, what };
  },
  say: ({ detail }) => `${CHANGED[detail.what]} changed`,
  effect: "That costs prompt cache and no thinking.",
  fix: {
    advice: "Keep tools, keys and parameters in the same order and with the same values, so that the cached prompt is reused.",
  },
});
