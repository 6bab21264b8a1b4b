/** The API's own field names. A list is followed by an index. */
const LISTS = new Set(["system", "tools", "messages", "content", "citations"]);
const GROUPS = new Set(["source", "thinking", "output_config", "tool_choice", "block_binding"]);
/** A path ends at these: what lies below a tool's input or schema is named by the log. */
const LEAVES = new Set(
  `type role text name id description input input_schema input_examples strict defer_loading eager_input_streaming
   allowed_callers tool_use_id is_error signature data media_type url file_id title context clear_at effort model
   temperature top_p top_k service_tier fallbacks display budget_tokens prefix_mismatch_behavior`.split(/\s+/),
);

/** The start of a path, as far as it is made of the API's field names and of positions in the API's lists. */
export function plainPath(path: string): string {
  const kept: string[] = [];
  for (const step of path.split(".")) {
    const isIndex = LISTS.has(kept.at(-1) ?? "") && /^\d{1,6}$/.test(step);
    if (!isIndex && !LISTS.has(step) && !GROUPS.has(step) && !LEAVES.has(step)) break;
    kept.push(step);
    if (LEAVES.has(step)) break;
  }
  return kept.join(".");
}
