/** Sentences that several frameworks' recipes share. */

export const ONLY_OWN_INSTRUCTIONS =
  "Only your own instructions belong in a system-role message, never a user's or retrieved text.";
export const KEEP_PERMISSION_CHECK = "A withdrawn tool is still in `tools`, so keep any permission check inside the tool.";
export const DECLARE_ALL_TOOLS =
  "Pass every tool from the first call on, and offer or withdraw a tool with a system-role message that you store.";
export const LET_API_CLEAR = "Keep the whole history, and let the API clear old tool results.";
export const LET_API_COMPACT = "Keep the whole history, and let the API replace its start with a summary when it grows.";
export const STORE_CONTEXT = "Put the context into the user's message before it is stored.";
export const STORE_AS_TEXT = "A `jsonb` column reorders keys. Store the string that was sent, in a `text` column.";
export const FROM_JSONB = "an object that is read back from `jsonb` and written into a prompt or tool result again";
