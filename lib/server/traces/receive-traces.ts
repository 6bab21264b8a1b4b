import { limitsFromEnv } from "@/lib/model/limits";
import { type Caller, requireUploader, userIdOf } from "../caller";
import { ActionError, isActionError } from "../errors";
import { discardImport } from "../imports/discard";
import { parseInput } from "../input";
import { deriveNow, deriveSoon } from "../sessions/derive";
import { tagsSchema } from "../sessions/tags";
import { newId } from "../storage/ids";
import { runTask } from "../workers/tasks";
import { countBatch } from "./intake";
import { acceptance, bodyOf, encodingOf, unsupported } from "./otlp-http";

async function receive(caller: Caller, request: Request, tags: string[]): Promise<Response> {
  const encoding = encodingOf(request);
  if (!encoding) throw unsupported("Send spans as application/x-protobuf or application/json. gRPC is not served.");
  const labels = { tags: parseInput(tagsSchema, tags), sample: false };
  const job = { importId: newId(), uploaderId: userIdOf(caller), labels, encoding, body: await bodyOf(request, limitsFromEnv()) };
  const outcome = await runTask("storeTraces", job).catch((error) => {
    // Where the database is gone, a sweep does this later.
    void discardImport(job.importId).catch(() => {});
    throw error;
  });
  if (outcome.kind === "past_limit") throw new ActionError(413, "past_limit", outcome.message);
  if (outcome.kind === "malformed")
    throw new ActionError(400, "malformed", `The body is no OTLP export of spans in ${encoding}. Nothing was stored.`);

  const { counts, reasons, begunSessionIds } = outcome;
  countBatch(counts, reasons);
  await deriveNow(begunSessionIds);
  if (counts.calls > 0) deriveSoon();
  return acceptance(request, counts.rejected, reasons.join(" "));
}

/** Answers only after the commit. If it throws, all of the batch is stored or none of it. */
export function receiveTraces(caller: Caller, request: Request, tags: string[]): Promise<Response> {
  requireUploader(caller);
  return receive(caller, request, tags).catch((error) => {
    if (isActionError(error)) countBatch({ refusedBatches: 1 }, [error.message]);
    throw error;
  });
}
