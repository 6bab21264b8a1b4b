/** The API's fields that hold a list, and so may be followed by an index. */
const LISTS = new Set(["system", "tools", "messages", "content", "citations"]);
/** The API's fields that hold an object with more of the API's fields. */
const GROUPS = new Set(["source", "thinking", "output_config", "tool_choice", "block_binding"]);
/** A path is cut after these fields. Names below them, such as those in a tool's input or schema, are log text. */
const LEAVES = new Set(
  `type role text name id description input input_schema input_examples strict defer_loading eager_input_streaming
   allowed_callers tool_use_id is_error signature data media_type url file_id title context clear_at effort model
   temperature top_p top_k service_tier fallbacks display budget_tokens prefix_mismatch_behavior`.split(/\s+/),
);

/**
 * Cuts a path where it stops being the API's own field names and list indexes, so that it holds no log text.
 * `tools.2.input_schema.properties.iban` becomes `tools.2.input_schema`.
 */
export function trimToApiFields(path: string): string {
  const kept: string[] = [];
  for (const step of path.split(".")) {
    const isIndex = LISTS.has(kept.at(-1) ?? "") && /^\d{1,6}$/.test(step);
    if (!isIndex && !LISTS.has(step) && !GROUPS.has(step) && !LEAVES.has(step)) break;
    kept.push(step);
    if (LEAVES.has(step)) break;
  }
  return kept.join(".");
}
