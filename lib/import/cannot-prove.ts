import { formatCount, formatInteger } from "@/lib/base/words";
import { type Caveat, hasCaveat, type MarkedRequest } from "@/lib/log/log";
import { FORMATS } from "./formats/registry";
import { findOmissions } from "./omissions";

/**
 * The sentences under "What this log cannot prove". Each format has its fixed ones (`FormatFacts.cannotProve`). `LIMITATIONS`
 * adds those that depend on the requests, in the form "<what is missing> for 3 of 10 requests, so <consequence>."
 * The advice of the writer's own omissions comes last.
 */

type Applies = (request: MarkedRequest) => boolean;

function matchCaveat(caveat: Caveat): Applies {
  return (request) => hasCaveat(request, caveat);
}

const LIMITATIONS: [applies: Applies, missing: string, consequence: string][] = [
  [
    ({ synthetic }) => synthetic,
    "A simulator wrote synthetic replies",
    "token counts and costs are made up, and no result comes from the real API",
  ],
  [
    matchCaveat("translated"),
    "The request is rebuilt from a trace",
    "an edit that the framework, the SDK or a gateway made on the way to the API cannot be seen. `prefixscope record` logs what is sent",
  ],
  [
    matchCaveat("signatures"),
    "No signatures are logged",
    "thinking blocks are matched by position, a damaged or missing block cannot be seen, and no block counts as valid",
  ],
  [
    matchCaveat("thinking_removed"),
    "No thinking blocks are logged",
    "an edit is listed, but only an error of the API shows whether it did harm",
  ],
  [
    matchCaveat("settings"),
    "The thinking settings are not all logged",
    "the effort shown may be the model's default rather than yours, and where an edited request succeeded, the API may have either dropped or kept its thinking",
  ],
  [
    matchCaveat("sketched_reply"),
    "The reply's blocks are not all logged in order",
    "a change made before the reply was first sent back cannot be seen",
  ],
  [
    matchCaveat("attribute_limit"),
    "The limit on the number of a span's attributes was reached",
    "any part of the call can be missing",
  ],
  [matchCaveat("length_limit"), "The limit on an attribute's length cut the content", "an edit after the cut cannot be seen"],
  [
    matchCaveat("content_limit"),
    "A size limit of the tracer cut the system prompt and the oldest messages",
    "an edit to them cannot be seen",
  ],
  [
    matchCaveat("lossy"),
    "A detail that thinking is signed for is not logged",
    "a visible edit is named, but no block counts as valid",
  ],
  [
    matchCaveat("unproven"),
    "What the transcript holds does not match its own checksum",
    "nothing is concluded from it. Import the file as Claude Code wrote it",
  ],
  [
    ({ response }) => response === null || (response.body === null && response.status < 400),
    "No reply is logged",
    "what the API reported and billed is unknown, and the origin of thinking blocks is inferred from later requests",
  ],
  [
    ({ response }) => Boolean(response?.body && response.partial),
    "Only part of the reply is logged",
    "the copy that later requests send back cannot be compared with it in full",
  ],
  [({ betas }) => betas === null, "Beta headers are not logged", "a missing one cannot be seen"],
  [({ unlogged }) => unlogged.includes("system"), "The system prompt is not logged", "an edit to it cannot be seen"],
  [({ unlogged }) => unlogged.includes("tools"), "The tools are not logged", "an edit to them cannot be seen"],
  [({ unlogged }) => unlogged.includes("messages"), "The messages are not logged in full", "an edit to them cannot be seen"],
  [
    ({ startedAt }) => startedAt === null,
    "No time is logged",
    "the order of requests comes from the file and from the replies that each request sends back",
  ],
];

/** Sentences on what the logs of these requests cannot show. They never quote the log, so every share level may include them. */
export function listLogLimitations(requests: MarkedRequest[]): string[] {
  const formatIds = new Set(requests.map((request) => request.format));
  const byFormat = FORMATS.flatMap((format) => (formatIds.has(format.id) ? format.cannotProve : []));
  const byRequest = LIMITATIONS.flatMap(([applies, missing, consequence]) => {
    const count = requests.filter(applies).length;
    const extent = count === requests.length ? "" : ` for ${formatInteger(count)} of ${formatCount(requests.length, "request")}`;
    return count === 0 ? [] : `${missing}${extent}, so ${consequence}.`;
  });
  const advice = requests.flatMap(findOmissions).map((omission) => omission.advice);
  return [...new Set(byFormat), ...byRequest, ...new Set(advice)];
}
