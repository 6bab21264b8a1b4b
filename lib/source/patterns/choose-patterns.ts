import { isCacheFault } from "@/lib/model/cache-faults";
import type { SoughtEdit } from "../edit";
import { listCachePatterns } from "./cache-patterns";
import type { EditPattern } from "./edit-pattern";
import * as history from "./history-patterns";
import { listRewritePatterns } from "./rewrite-patterns";
import * as setup from "./setup-patterns";
import { PROMPT } from "./signs";
import * as thinking from "./thinking-patterns";

/** Chooses the patterns for an edit. A cause that is not named here is found by the field in its path. */
export function listEditPatterns({ cause, kind, path }: SoughtEdit): EditPattern[] {
  if (isCacheFault(cause)) return listCachePatterns(cause, kind);
  switch (cause) {
    case "system_changed":
      return [kind === "hoisted" ? setup.HOISTS_SYSTEM : setup.describeRendering(kind, [[PROMPT, 0.8]])];
    case "tools_changed":
      return [/edited|shuffled|secret/.test(kind) ? setup.describeToolDefinition(path) : setup.CHOOSES_TOOLS];
    case "model_switch":
      return [setup.CHOOSES_MODEL];
    case "first_message_changed":
    case "tool_input_changed":
    case "message_edited":
      return listRewritePatterns(cause, kind);
    case "tool_result_changed":
      return kind === "not_stored" ? [history.SENDS_COPY] : listRewritePatterns(cause, kind);
    case "reply_reshaped":
      if (kind.startsWith("thinking") || kind === "blocks_reordered")
        return [thinking.REASSEMBLES_REPLY, ...listRewritePatterns(cause, kind)];
      return [...listRewritePatterns(cause, kind), ...(/blank|removed/.test(kind) ? [thinking.KEEPS_LISTED_TYPES] : [])];
    case "media_changed":
      return [history.DROPS_MEDIA];
    case "reminder_removed":
      return [history.SENDS_COPY, history.STRIPS_REMINDER];
    case "content_inserted":
      return [history.INSERTS];
    case "history_truncated":
    case "turns_removed":
      return [history.CUTS_HISTORY, kind === "tool_calls_pruned" ? history.PRUNES_CALLS : history.DROPS_MESSAGES];
    case "history_summarised":
      return [history.SUMMARISES];
    case "thinking_stripped":
    case "thinking_gap":
    case "thinking_restored":
      return thinking.listStrippingPatterns(kind);
    case "signature_damaged":
    case "thinking_text_edited":
      return [thinking.TOUCHES_SIGNATURE];
    default:
      return setup.listFieldPatterns(path);
  }
}
