import type { Command } from "commander";
import { counted } from "@/lib/base/words";
import {
  type AnalysedRequest,
  type Examination,
  examine,
  explainNoRepair,
  lastRequest,
  repairRequest,
  requireExaminable,
  stuckRequest,
} from "@/lib/engine";
import { limitsFromEnv } from "@/lib/log/limits";
import { modelsFromEnv } from "@/lib/model/models-from-env";
import { nothingReadable, problemLine, readPaths } from "../shared/read-paths";
import { safeJson, safeLine } from "../shared/terminal";

const latest = (requests: AnalysedRequest[]): AnalysedRequest | undefined =>
  requests.toSorted((a, b) => a.index - b.index).at(-1);

/** The latest stuck conversation, one that was refused before one that only would be; else the latest of all. */
function chooseRequest({ conversations }: Examination, id: string | undefined): AnalysedRequest {
  const candidates = conversations.filter((conversation) => id === undefined || conversation.id === id);
  const stuck = candidates.flatMap((conversation) => stuckRequest(conversation) ?? []);
  const request =
    latest(stuck.filter(({ exchange }) => exchange.kind === "error")) ??
    latest(stuck) ??
    latest(candidates.flatMap((conversation) => lastRequest(conversation) ?? []));
  if (!request) throw new Error(`the log has no conversation ${safeLine(id ?? "")}. check --json lists their ids.`);
  const others = stuck.filter((other) => other !== request).map(({ conversation }) => conversation.id);
  if (others.length > 0) console.error(`Also stuck: ${others.slice(0, 20).join(", ")}. Choose one with --conversation.`);
  return request;
}

async function repair(paths: string[], options: { conversation?: string }): Promise<void> {
  const log = await readPaths(paths);
  if (log.requests.length === 0) throw nothingReadable(log);
  for (const problem of log.problems.slice(0, 20)) console.error(`Skipped ${problemLine(problem)}`);
  requireExaminable(log.requests, limitsFromEnv());
  const request = chooseRequest(examine(log, { models: await modelsFromEnv() }), options.conversation);
  if (request.exchange.continuesId !== null)
    throw new Error("the last request continues a message thread and sends no thinking blocks, so none can be removed from it.");

  const { body, removedPaths, restoredPaths, keptBlocks, unknownBlocks, cautions } = repairRequest(request, log.content);
  const { file, index } = request.exchange.logged.place;
  const done = [
    removedPaths.length > 0 &&
      `removed ${counted(removedPaths.length, "thinking block")} (${removedPaths.join(", ")}) and kept ${keptBlocks}. Store the history like this: a removed block must stay out.`,
    restoredPaths.length > 0 &&
      `put back the reply at ${restoredPaths.join(", ")} as the API returned it. Store the history like this.`,
  ].filter(Boolean);
  const outcome =
    done.join(" Also ") ||
    `no block is known to fail, so none was removed. ${explainNoRepair(request.conversation) ?? ""}`.trim();
  console.error(safeLine(`${file}, request ${index}: ${outcome}`));
  if (unknownBlocks > 0) console.error(`The log cannot vouch for ${counted(unknownBlocks, "kept block")}.`);
  for (const caution of cautions) console.error(caution);
  console.log(safeJson(body));
}

export function registerRepair(program: Command): void {
  program
    .command("repair")
    .description(
      "print a stuck conversation's last request without the thinking blocks that fail, or with a reshaped reply put back",
    )
    .argument("<path...>", "log files or folders; - is standard input")
    .option("--conversation <id>", "which conversation, by its id in check --json; by default the latest that is stuck")
    .action(repair);
}
