import type { JsonObject } from "@/lib/base/json";

/** The small part of the Messages API that the samples use. */

export type SampleBlock =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: JsonObject }
  | { type: "tool_result"; tool_use_id: string; content: string };

export type SampleMessage = { role: "user" | "assistant"; content: SampleBlock[] };

export interface SampleRequest {
  model: string;
  /** `prefix_mismatch_behavior`. Left unset, the samples' account lets a mismatch through. */
  onMismatch: "error" | "drop_block" | null;
  system: string;
  tools: JsonObject[];
  messages: SampleMessage[];
}
