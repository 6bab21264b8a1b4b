import { type CacheFaultName, isCacheFault } from "@/lib/model/cache-faults";
import type { Cause, FindingView } from "@/lib/protocol/results";

/** Says what kind of code makes each edit, for when the edit leaves no words to search for. Nothing here comes from the log. */

const CLOCK = "code that reads the clock while it builds a request, such as `new Date()`, `datetime.now()` or `Time.now`";
const NORMALISER = "code that trims, joins or normalises text when the history is saved, loaded or sent";
const SCRUBBER = "a scrubber that replaces text in messages after they were sent";
const BLOCK_FILTER =
  "code that filters a reply's blocks by type or by empty text, or a store that keeps only the blocks that it knows. It may never mention thinking";

/** Kinds that several causes share, and that say more about the code than the cause does. */
const BY_KIND: Record<string, string> = {
  date: CLOCK,
  clock: CLOCK,
  id: "an id that is generated or looked up again for each request",
  counter: "a count, such as of steps or tokens, that is formatted into the text for each request",
  reserialised: "JSON that is parsed and written again, or a store that sorts keys, such as a `jsonb` column",
  reordered: "a list that is built from a set, a map, a directory or a query with no fixed order",
  schema_shuffled: "a list in a tool's schema, such as `required` or `enum`, that is built from a set or a map",
  results_reordered: "code that collects parallel tool results as they finish, or sorts them when it loads the history",
  blocks_reordered: "code that splits a reply into text, thinking and tool calls, and joins the parts again",
  substituted: "a replacement that runs over the whole history, such as one that rewrites ids",
  redacted: SCRUBBER,
  secret_removed: SCRUBBER,
  whitespace: NORMALISER,
  line_ends: NORMALISER,
  unicode: NORMALISER,
  invisible: NORMALISER,
  resplit: NORMALISER,
  not_stored: "code that adds text to a copy of the newest message, and stores the message without it",
  tool_calls_pruned: "code that filters old tool calls and their results out of the history",
  after_400: "an error handler that retries with a changed request after a 400",
};

const BY_CAUSE: Partial<Record<Cause, string>> = {
  system_changed: "code that builds the system prompt again for each request, from state that changes",
  tools_changed: "code that builds or filters the tool list for each request",
  first_message_changed: "code that renders the first message again, or writes to `messages[0]`",
  tool_result_changed: "a loop over earlier messages that shortens, clears or rebuilds tool results",
  tool_input_changed: "code that changes a tool call's input in place, such as by filling in defaults or shortening it",
  media_changed: "code that removes, resizes or fetches again the images and documents of earlier messages",
  reminder_removed: "code that adds a block or a message to the request, and does not store it or removes it later",
  content_inserted: "code that inserts into the history anywhere but at its end, such as with `splice`, `unshift` or `insert`",
  message_edited: "code that rewrites earlier messages, or a store that does not return them as they were saved",
  reply_reshaped: "code that rebuilds a reply from its parts, and does not keep its `content` as it came",
  history_truncated:
    "a window over the history that is sent: a slice such as `slice(-n)` or `[-n:]`, a loop that drops the oldest message, or a query with a limit",
  history_summarised: "code that replaces the oldest messages with a summary, and keeps the latest",
  turns_removed: "code that keeps the start and the end of the history, or filters messages out of its middle",
  thinking_stripped: BLOCK_FILTER,
  thinking_gap: BLOCK_FILTER,
  thinking_restored: "code that strips thinking from a copy of the history for one request, while the store keeps it",
  model_switch: "code that chooses the model for each request, such as a router or a fallback",
  signature_damaged: "a stream reader that misses `signature_delta`, or a store or scrubber that cuts or changes long strings",
};

const PLACES_MARKERS = "the code that builds the request and sets `cache_control` or `cachePoint`";

/** Null for a fault whose fix is not in the client's code, or names no code. */
const BY_CACHE_FAULT: Record<CacheFaultName, string | null> = {
  cache_marker_missing: null,
  cache_messages_unmarked: PLACES_MARKERS,
  cache_marker_left_behind: PLACES_MARKERS,
  cache_marker_after_varying: PLACES_MARKERS,
  cache_prefix_varies: "code that builds the tools, the system prompt or the first message from values that differ between calls",
  cache_marker_too_short: PLACES_MARKERS,
  cache_marker_out_of_reach: PLACES_MARKERS,
  cache_marker_ignored: null,
  cache_parallel_writes: "code that starts many calls at once, such as `Promise.all`, `asyncio.gather` or a pool of workers",
};

/** Returns a sentence that begins "Look for", or null if the client's code did not make the edit. */
export function describeSuspectCode({
  cause,
  kind,
  isClientEdit,
  madeBy,
}: Pick<FindingView, "cause" | "kind" | "isClientEdit" | "madeBy">): string | null {
  const isClients = isClientEdit || ((cause === "model_switch" || isCacheFault(cause)) && madeBy !== "gateway");
  const byCause = isCacheFault(cause) ? BY_CACHE_FAULT[cause] : BY_CAUSE[cause];
  const suspect = isClients && ((Object.hasOwn(BY_KIND, kind) && BY_KIND[kind]) || byCause);
  return suspect ? `Look for ${suspect}.` : null;
}
