import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { Json } from "@/lib/model/json";
import type { ModelRules } from "@/lib/model/model-table";

/** What a fix has to fit. */
export interface Case {
  occurrence: Occurrence;
  exchange: Exchange;
  /** Of the model that the request is judged for. */
  rules: ModelRules;
  /** The kind of change, as its naming has it. */
  kind: string;
}

export interface Remedy {
  /** Holds no text from the log. */
  advice: string;
  snippet?: string;
  betaHeaders?: string[];
}

/** JSON under a comment. Text from the log goes into the JSON only, where it stays a string. */
export function snippet(comment: string, value: Json): string {
  return `// ${comment}\n${JSON.stringify(value, null, 2)}`;
}

/** A passage from the log, short enough to copy. */
export function passage(text: string): string {
  const trimmed = text.trim();
  return trimmed.length > 600 ? `${trimmed.slice(0, 600).replace(/\p{Cs}$/u, "")}…` : trimmed;
}

/** An instruction for the end of `messages`, in the strongest form that the model takes. */
export function instruction(text: string, { systemMessages }: ModelRules): string {
  return systemMessages
    ? snippet("Append to messages, after the newest user message, and keep it there", { role: "system", content: passage(text) })
    : snippet("Add to the content of the newest user message, and keep it there", { type: "text", text: passage(text) });
}
