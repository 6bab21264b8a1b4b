import { isSynthetic, type LoggedRequest } from "@/lib/model/log";
import { counted, whole } from "@/lib/model/words";
import { FORMATS } from "./formats/registry";

const GAPS: [applies: (request: LoggedRequest) => boolean, gap: string, consequence: string][] = [
  [isSynthetic, "A simulator wrote synthetic replies", "token counts and costs are made up, and no report is the real API's"],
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
export function cannotProve(requests: LoggedRequest[]): string[] {
  const formats = new Set(requests.map((request) => request.format));
  const gaps = GAPS.flatMap(([applies, gap, consequence]) => {
    const count = requests.filter(applies).length;
    const extent = count === requests.length ? "" : ` for ${whole(count)} of ${counted(requests.length, "request")}`;
    return count === 0 ? [] : `${gap}${extent}, so ${consequence}.`;
  });
  return [...FORMATS.flatMap((format) => (formats.has(format.id) ? format.cannotProve : [])), ...gaps];
}
