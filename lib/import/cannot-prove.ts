import { counted, whole } from "@/lib/base/words";
import { type Caveat, hasCaveat, type MarkedRequest } from "@/lib/log/log";
import { FORMATS } from "./formats/registry";

type Applies = (request: MarkedRequest) => boolean;

const has =
  (caveat: Caveat): Applies =>
  (request) =>
    hasCaveat(request, caveat);

const GAPS: [applies: Applies, gap: string, consequence: string][] = [
  [
    ({ synthetic }) => synthetic,
    "A simulator wrote synthetic replies",
    "token counts and costs are made up, and no report is the real API's",
  ],
  [
    has("translated"),
    "The request is rebuilt from a trace, as it was before the framework's or the SDK's own translation",
    "an edit made there or by a gateway cannot be seen. The `fetch` wrapper logs what is sent",
  ],
  [
    has("signatures"),
    "No signatures are logged",
    "a block is known by its place, one that is damaged or never sent cannot be seen, and none counts as valid. The AI SDK's `LegacyOpenTelemetry` and OpenInference log them",
  ],
  [
    has("settings"),
    "The thinking settings are not all logged",
    "effort may be the model's default in place of yours, and a mismatch that got a 200 may have been dropped or let through",
  ],
  [has("sketched_reply"), "The reply's blocks are not all logged in order", "a change before its first replay cannot be seen"],
  [
    has("attribute_limit"),
    "The limit on the number of a span's attributes was reached",
    "token counts and replies can be missing. Raise `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT`",
  ],
  [
    has("length_limit"),
    "The limit on an attribute's length cut the content",
    "an edit after the cut cannot be seen. Raise `OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT`",
  ],
  [
    has("content_limit"),
    "The Anthropic SDK cut the system prompt and the oldest messages",
    "an edit to them cannot be seen. Raise `ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES`",
  ],
  [
    has("unproven"),
    "What the transcript holds does not match its digest",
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
    "its replay cannot be checked in full",
  ],
  [({ betas }) => betas === null, "Beta headers are not logged", "a missing one cannot be seen"],
  [({ unlogged }) => unlogged.includes("system"), "The system prompt is not logged", "an edit to it cannot be seen"],
  [({ unlogged }) => unlogged.includes("tools"), "The tools are not logged", "an edit to them cannot be seen"],
  [({ unlogged }) => unlogged.includes("messages"), "The messages are not logged in full", "an edit to them cannot be seen"],
  [
    ({ startedAt }) => startedAt === null,
    "No time is logged",
    "the order comes from the file and from what each request replays",
  ],
];

/** What the sources of these requests cannot show. The sentences hold no text from the log, so any share level may have them. */
export function cannotProve(requests: MarkedRequest[]): string[] {
  const formats = new Set(requests.map((request) => request.format));
  const gaps = GAPS.flatMap(([applies, gap, consequence]) => {
    const count = requests.filter(applies).length;
    const extent = count === requests.length ? "" : ` for ${whole(count)} of ${counted(requests.length, "request")}`;
    return count === 0 ? [] : `${gap}${extent}, so ${consequence}.`;
  });
  return [...new Set(FORMATS.flatMap((format) => (formats.has(format.id) ? format.cannotProve : []))), ...gaps];
}
