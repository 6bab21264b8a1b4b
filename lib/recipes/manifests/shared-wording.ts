/** Sentences that several frameworks' recipes share. */

export const ONLY_OWN_INSTRUCTIONS =
  "Only your own instructions belong in a system-role message, never a user's or retrieved text.";
export const KEEP_PERMISSION_CHECK = "A withdrawn tool is still in `tools`, so keep any permission check inside the tool.";
export const DECLARE_ALL_TOOLS =
  "Pass every tool from the first call on, and offer or withdraw a tool with a system-role message that you store.";
export const LET_API_CLEAR =
  "Keep the whole history, and let the API clear old tool results. It starts once the prompt passes `trigger`.";
export const LET_API_COMPACT = "Keep the whole history, and let the API replace its start with a summary when it grows.";
export const STORE_CONTEXT = "Put the context into the user's message before it is stored.";
export const STORE_AS_TEXT = "A `jsonb` column reorders keys. Store the string that was sent, in a `text` column.";
export const FROM_JSONB = "an object that is read back from `jsonb` and written into a prompt or tool result again";
export const SAY_WHAT_CHANGED =
  "Keep `system` constant. When something changes, say so in a system-role message, and store that message.";
export const REFUSE_IN_CODE =
  "Pass every tool on every call. Say in the user's message which are allowed now, and refuse a call to any other in your own code.";
export const OWN_SUMMARY_INVALIDATES = "A summary that you write yourself always invalidates the thinking in the turns after it.";
export const RESTART_FROM_SUMMARY =
  "Keep the whole history. When it grows large, ask for a summary, and start a new history from that summary alone.";
export const DATE_IN_PROMPT = "built for each call, such as an f-string with `date.today()`";
export const FROM_REORDERING_STORE =
  "a dict that is read back from `jsonb`, or saved with `sort_keys`, and written into a prompt or tool result again";
