import { importLogs } from "./imports/import-upload";
import { readUploadedFiles } from "./imports/upload-files";
import { type IncomingRequest, type RouteHandler, route } from "./route";
import { receiveLogs, receiveMetrics } from "./traces/other-signals";
import { refuseExport } from "./traces/otlp-http";
import { receiveTraces } from "./traces/receive-traces";

type NoParams = Record<string, never>;

const postImport = route<NoParams, IncomingRequest>(async ({ request, query, caller, origin }) => {
  const options = { origin, progressId: query.get("progress"), tags: query.getAll("tag"), signal: request.signal };
  return Response.json(await importLogs(caller, readUploadedFiles(request), options), { status: 201 });
});

const postTraces = route<NoParams, IncomingRequest>(
  async ({ caller, request, query }) => receiveTraces(caller, request, query.getAll("tag")),
  refuseExport,
);

const postLogs = route<NoParams, IncomingRequest>(({ caller, request }) => receiveLogs(caller, request), refuseExport);

const postMetrics = route<NoParams, IncomingRequest>(({ caller, request }) => receiveMetrics(caller, request), refuseExport);

/**
 * The POST routes that take uploads, by path. They have no file under app/api: the launcher serves them itself, because Next's
 * overhead for a request is more than storing a live call takes.
 */
export const INTAKE_ROUTES: ReadonlyMap<string, RouteHandler<NoParams, IncomingRequest>> = new Map([
  ["/api/imports", postImport],
  ["/v1/traces", postTraces],
  ["/v1/logs", postLogs],
  ["/v1/metrics", postMetrics],
]);
