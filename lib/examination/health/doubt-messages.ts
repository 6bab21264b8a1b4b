import { formatCount } from "@/lib/base/words";
import type { DoubtReason } from "@/lib/protocol/results";

const LOG_AS_SENT = "Log the requests as they are sent, with `prefixscope record`, the `fetch` wrapper or Python's `capture()`.";
const LOG_FROM_THE_START = "Log each conversation from its first request, and import all its files together.";

/**
 * Each message says what is not accounted for, and then what to do about it. `count` is a number of files, records or requests.
 * `advice` comes from the omissions that the log's writer declares, and replaces the general advice.
 */
export const DOUBT_MESSAGES: Record<DoubtReason, (count: number, advice?: string) => string> = {
  record_skipped: (count) =>
    `The log has ${formatCount(count, "record")} that could not be read as a call, and the call that broke may be such a record. Import the file again when it is whole, or log the run again.`,
  file_unreadable: (count) =>
    `${formatCount(count, "file")} could not be read in full, and may hold a call that broke. Import a readable copy together with the other files, or leave out a file that is no log.`,
  span_rejected: (count) =>
    `${formatCount(count, "span")} of calls to Claude could not be read, and a call that broke may be among them. Have the tracer record whole messages, and run the agent again.`,
  calls_dropped: (count) =>
    `The program that wrote this log says that it dropped at least ${formatCount(count, "call")}. Remove the cause that it warned of, such as a full queue, and log the run again.`,
  call_turned_away: (count) =>
    `The test turned away ${formatCount(count, "call")} to a model, so the log lacks them. The end of the test's output says why. Settle that, and run the test again.`,
  unexplained_400: (count) =>
    `The API answered ${formatCount(count, "request")} with a 400 that may be about the history or its thinking, and no finding explains it. Read that error, mend what it names, and log the run again.`,
  unlinked_request: (count) =>
    `The replies in ${formatCount(count, "request")} look like replies elsewhere in this log, but are changed too much to be matched with them, so lost thinking would not show. Send each reply back as it was returned, and log the run again.`,
  unexplained_under_target: (count) =>
    `The API refused or dropped thinking in ${formatCount(count, "request")} for a reason that the log does not show, and the target may do the same. Check the log without a target, and fix what that reports.`,
  real_calls_untested: (count) =>
    `Only simulated calls sent thinking back. The log's ${formatCount(count, "real call")} sent none back, and a simulated run proves nothing about real calls. Log a real conversation of two or more turns, or check the simulated run by itself.`,
  origin_not_logged: (count, advice = LOG_FROM_THE_START) =>
    `The thinking in ${formatCount(count, "request")} comes from requests that are not in the log. ${advice}`,
  content_not_logged: (count, advice = LOG_AS_SENT) =>
    `In ${formatCount(count, "request")}, the log masks, cuts or leaves out part of the conversation that thinking is signed for. ${advice}`,
  signatures_unusable: (count) =>
    `The signatures in ${formatCount(count, "request")} are repeated or empty, so they prove nothing. Run against the API, or with \`prefixscope test\`, which signs each block.`,
  answer_not_logged: (count) =>
    `The API is expected to refuse ${formatCount(count, "request")} whose response is not logged. Log the responses too.`,
  report_unrecognised: (count) =>
    `The API reported something about the thinking in ${formatCount(count, "request")} that this version does not know. Upgrade Prefixscope.`,
  failure_without_finding: (count) =>
    `Thinking failed in ${formatCount(count, "request")}, and no finding says why. List the failing blocks with \`check --blocks\`, and compare that request with the one before it.`,
};
