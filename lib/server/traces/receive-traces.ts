import { pluck } from "@/lib/base/maps";
import { limitsFromEnv } from "@/lib/log/limits";
import { type Caller, requireUploader, userIdOf } from "../caller";
import { ActionError, isActionError } from "../errors";
import { admitted } from "../imports/admission";
import { runImport } from "../imports/run-import";
import { inputsOf, SMALL } from "../imports/small-upload";
import { parseInput } from "../input";
import type { Incoming } from "../route";
import { tagsSchema } from "../sessions/tags";
import { newId } from "../storage/ids";
import { countBatch } from "./intake";
import { acceptance, bodyOf, encodingOf, unsupported } from "./otlp-http";

const NAME = "OpenTelemetry traces";
const MAX_REASONS = 3;

/** Most batches hold no call to Claude, and those never reach the database. */
async function receive(caller: Caller, request: Incoming, tags: string[]): Promise<Response> {
  const traces = encodingOf(request);
  if (!traces) throw unsupported("Send spans as application/x-protobuf or application/json. gRPC is not served.");
  const labels = { tags: parseInput(tagsSchema, tags), sample: false };
  const bytes = await bodyOf(request, limitsFromEnv());
  const files = [{ name: NAME, chunks: [bytes] }];
  const job = { importId: newId(), uploaderId: userIdOf(caller), labels, traces };
  const outcome = await runImport(job, bytes.length > SMALL.bytes ? { inputs: inputsOf(files) } : { files });
  if (outcome.kind === "past_limit") throw new ActionError(413, "past_limit", outcome.message);
  if (outcome.kind === "malformed" || !outcome.spans)
    throw new ActionError(400, "malformed", `The body is no OTLP export of spans in ${traces}. Nothing was stored.`);

  const reasons = [...new Set(pluck(outcome.problems, "message"))].slice(0, MAX_REASONS);
  countBatch(outcome.spans, reasons);
  return acceptance(request, outcome.spans.rejected, reasons.join(" "));
}

/** Answers only after the commit. If it throws, all of the batch is stored or none of it. */
export function receiveTraces(caller: Caller, request: Incoming, tags: string[]): Promise<Response> {
  requireUploader(caller);
  return admitted("all", () => receive(caller, request, tags)).catch((error) => {
    if (isActionError(error)) countBatch({ refusedBatches: 1 }, [error.message]);
    throw error;
  });
}
