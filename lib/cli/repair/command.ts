import type { Command } from "commander";
import { formatCount } from "@/lib/base/words";
import {
  describeConversationEnd,
  type Examination,
  examine,
  listConversations,
  listRequests,
  type RequestFacts,
  repairRequestAt,
  requireExaminable,
} from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import type { RepairedRequest } from "@/lib/protocol/results";
import { CallLocator } from "../check/call-locator";
import { createNothingReadableError, formatProblemLine, readPaths } from "../shared/read-paths";
import { toSafeJson, toSafeLine } from "../shared/terminal";

const MAX_LISTED = 20;

/** The last request of one conversation. */
interface Candidate {
  conversationId: string;
  request: RequestFacts;
  isRepairable: boolean;
  whyNoRepair: string | undefined;
}

function listCandidates(examination: Examination, conversationId: string | undefined): Candidate[] {
  const requests = listRequests(examination);
  const conversations = listConversations(examination).filter(({ id }) => conversationId === undefined || id === conversationId);
  return conversations.flatMap(({ index, id }) => {
    const { lastRequestIndex = -1, isRepairable, whyNoRepair } = describeConversationEnd(examination, index);
    const request = requests[lastRequestIndex];
    return request ? { conversationId: id, request, isRepairable, whyNoRepair } : [];
  });
}

/** Picks the latest repairable request that got an error, else the latest repairable request, else the latest of all. */
function pickCandidate(candidates: Candidate[]): Candidate | undefined {
  const inOrder = candidates.toSorted((a, b) => a.request.index - b.request.index);
  const repairable = inOrder.filter(({ isRepairable }) => isRepairable);
  return repairable.findLast(({ request }) => request.kind === "error") ?? repairable.at(-1) ?? inOrder.at(-1);
}

function describeRepair({ removedPaths, restoredPaths, keptBlocks }: RepairedRequest, whyNoRepair = ""): string {
  const actions = [
    removedPaths.length > 0 &&
      `removed ${formatCount(removedPaths.length, "thinking block")} (${removedPaths.join(", ")}) and kept ${keptBlocks}. Store the history like this: a removed block must stay out.`,
    restoredPaths.length > 0 &&
      `put back the reply at ${restoredPaths.join(", ")} as the API returned it. Store the history like this.`,
  ].filter(Boolean);
  return actions.join(" Also ") || `no block is known to fail, so none was removed. ${whyNoRepair}`.trim();
}

/** Prints only the body to standard output, so that it can be piped. Everything else goes to standard error. */
async function runRepair(paths: string[], options: { conversation?: string }): Promise<void> {
  const log = await readPaths(paths);
  if (log.requests.length === 0) throw createNothingReadableError(log);
  for (const problem of log.problems.slice(0, MAX_LISTED)) console.error(`Skipped ${formatProblemLine(problem)}`);
  requireExaminable(log.requests, readLimitsFromEnv());
  const examination = examine(log, { models: await loadModelsFromEnv() });

  const candidates = listCandidates(examination, options.conversation);
  const chosen = pickCandidate(candidates);
  if (!chosen)
    throw new Error(`the log has no conversation ${toSafeLine(options.conversation ?? "")}. check --json lists their ids.`);
  const otherIds = candidates.flatMap((other) => (other.isRepairable && other !== chosen ? other.conversationId : []));
  if (otherIds.length > 0)
    console.error(`Also stuck: ${otherIds.slice(0, MAX_LISTED).join(", ")}. Choose one with --conversation.`);
  const { request } = chosen;
  if (request.continuesThread)
    throw new Error("the last request continues a message thread and sends no thinking blocks, so none can be removed from it.");

  const repaired = repairRequestAt(examination, request.index);
  const place = new CallLocator(log.placements).locate(request.logged.place);
  console.error(toSafeLine(`${place}, turn ${request.turn}: ${describeRepair(repaired, chosen.whyNoRepair)}`));
  if (repaired.unknownBlocks > 0)
    console.error(`The log cannot show whether the API will accept ${formatCount(repaired.unknownBlocks, "kept block")}.`);
  for (const caution of repaired.cautions) console.error(caution);
  console.log(toSafeJson(repaired.body));
}

export function registerRepair(program: Command): void {
  program
    .command("repair")
    .description(
      "print a stuck conversation's last request without the thinking blocks that fail, or with a reshaped reply put back",
    )
    .argument("<path...>", "log files or folders; - is standard input")
    .option("--conversation <id>", "which conversation, by its id in check --json; by default the latest that is stuck")
    .action(runRepair);
}
