import { importLogs } from "./imports/import-upload";
import { uploadInputs } from "./imports/upload-files";
import { type Handler, type Incoming, route } from "./route";
import { refusal } from "./traces/otlp-http";
import { receiveTraces } from "./traces/receive-traces";

type NoParams = Record<string, never>;

/** The POST routes that live traffic comes through, by path. The launcher serves them itself: Next takes longer than they do. */
export const INTAKE_ROUTES: ReadonlyMap<string, Handler<NoParams, Incoming>> = new Map([
  [
    "/api/imports",
    route<NoParams, Incoming>(async ({ request, query, caller, origin }) => {
      const options = { origin, progressId: query.get("progress"), tags: query.getAll("tag"), signal: request.signal };
      return Response.json(await importLogs(caller, uploadInputs(request), options), { status: 201 });
    }),
  ],
  [
    "/v1/traces",
    route<NoParams, Incoming>(async ({ caller, request, query }) => receiveTraces(caller, request, query.getAll("tag")), refusal),
  ],
]);
