import { type Caller, requireUploader, userIdOf } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { tagsSchema } from "../sessions/tags";
import { newId } from "../storage/ids";
import { admitted } from "./admission";
import { describeImport } from "./get-import";
import { type ImportResult, resultOf } from "./import-result";
import type { Labels } from "./labels";
import { progressInput } from "./progress";
import type { Unstored } from "./read-upload";
import { type LargeOptions, runImport } from "./run-import";
import { receiveSmall, type UploadInputs } from "./small-upload";

interface ImportOptions extends Partial<Labels>, LargeOptions {
  /** What the sessions' links start with. */
  origin?: string;
}

function refusalOf(outcome: Unstored): ActionError {
  if (outcome.kind === "past_limit") return new ActionError(413, "past_limit", outcome.message);
  const { problems = [], sources = [] } = outcome.kind === "unusable" ? outcome : {};
  const message = problems[0]?.message ?? "The upload holds no file. Send one as the body, or several as multipart.";
  return new ActionError(422, "nothing_usable", message, { problems, sources });
}

/** Resolves only after the commit. If it throws, all of the import is stored or none of it. */
export async function importLogs(
  caller: Caller,
  inputs: UploadInputs,
  { origin = "", progressId = null, signal, tags = [], sample = false }: ImportOptions = {},
): Promise<ImportResult> {
  requireUploader(caller);
  parseInput(progressInput, { progressId });
  const job = { importId: newId(), uploaderId: userIdOf(caller), labels: { tags: parseInput(tagsSchema, tags), sample } };
  // One that has a name needs its row from the start, for its progress and to be cancelled by.
  const outcome = await admitted("all", async () =>
    runImport(job, progressId === null ? await receiveSmall(inputs) : { inputs }, { progressId, signal }),
  );
  if (outcome.kind === "unusable" && outcome.gaps.length > 0 && outcome.problems.length === 0) {
    // It held only a writer's marks of lost calls. Those are stored on their sessions, and leave no import behind.
    const counts = { newRequests: 0, duplicates: 0, problems: [], sessions: [] };
    return resultOf(
      { id: job.importId, name: outcome.sources[0]?.file ?? "", createdAt: new Date(), sources: outcome.sources, ...counts },
      origin,
    );
  }
  if (outcome.kind !== "published") throw refusalOf(outcome);
  const { described, begunSessionIds } = outcome;
  return described && begunSessionIds.length === 0 ? resultOf(described, origin) : describeImport(job.importId, origin);
}
