import { formatCount, formatInteger } from "@/lib/base/words";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { CallLocator } from "../check/call-locator";
import { formatLabelledLine, joinParagraphs } from "../shared/terminal";
import { type ConfirmedBreak, isAgreed, type OverallOutcome, type RequestPlace } from "./confirmation";

/** Formats what `confirm` says before it sends anything, and what it prints afterwards without `--json`. */

/** What will be sent, and where. `confirm --json` prints it as `plan`. */
export interface ShownPlan {
  url: string;
  proxy: string | null;
  limit: number;
  requests: (RequestPlace & { model: string; bytes: number; betas: string })[];
}

const formatPlace = (place: RequestPlace, locator: CallLocator): string => `${locator.locate(place)}, turn ${place.turn}`;

export function formatPlan({ url, proxy, limit, requests }: ShownPlan, locator: CallLocator, isDryRun: boolean): string {
  if (requests.length === 0) return `Nothing is sent to ${url}.`;
  const route = `${url}${proxy ? `, through the proxy ${proxy}` : ""}`;
  return joinParagraphs([
    [
      `${isDryRun ? "Would send" : "Sending"} ${formatCount(requests.length, "request")} (the limit is ${limit}) to ${route}:`,
      ...requests.map(
        (request) =>
          `  ${formatPlace(request, locator)}: ${formatInteger(request.bytes)} bytes for ${request.model}, with anthropic-beta: ${request.betas}`,
      ),
      "Each has ANTHROPIC_API_KEY and the logged system prompt, tools and messages, with no secret masked.",
    ],
  ]);
}

function formatBreak(entry: ConfirmedBreak, locator: CallLocator): string[] {
  const { outcome, cause, kind, label, conversations, request, block, answer, reason, notes } = entry;
  const spread = conversations > 1 ? `, in ${formatCount(conversations, "conversation")}` : "";
  return [
    `${outcome.replace("_", " ").toUpperCase()} ${buildFingerprint(cause, kind)}`,
    `  ${label}${spread}.`,
    formatLabelledLine("request", formatPlace(request, locator)),
    ...(block ? [formatLabelledLine("block", block.path)] : []),
    ...(answer ? [formatLabelledLine("answer", `${answer.status} ${answer.message}`.trimEnd())] : []),
    ...(outcome === "planned" ? [] : [formatLabelledLine("why", reason)]),
    ...notes.map((note) => formatLabelledLine("note", note)),
  ];
}

/** Writes the closing sentence. Only the outcome `agrees` uses that word. */
export function summarise(outcome: OverallOutcome, breaks: ConfirmedBreak[]): string {
  const predicted = breaks.filter((entry) => entry.predicted);
  const total = formatCount(predicted.length, "predicted break");
  const countWith = (wanted: string): number => predicted.filter((entry) => entry.outcome === wanted).length;
  const confirmed = predicted.filter(isAgreed).length;
  switch (outcome) {
    case "nothing_predicted":
      return "No block is predicted to fail, so the API was not asked and has confirmed nothing. `prefixscope check` says what the log shows.";
    case "planned":
      return `Nothing was sent. Without --dry-run, the API is asked about ${countWith("planned")} of ${total}.`;
    case "agrees":
      return `The API agrees: it refuses the predicted block for ${confirmed} of ${total}.`;
    case "disagrees":
      return `The API contradicts ${countWith("disagrees")} of ${total}, and confirms ${confirmed}.`;
    case "unsettled":
      return `Not settled: the API confirmed ${confirmed} of ${total}, and contradicted none.`;
  }
}

export function formatResult(breaks: ConfirmedBreak[], summary: string, locator: CallLocator): string {
  return joinParagraphs([...breaks.map((entry) => formatBreak(entry, locator)), [summary]]);
}
