import { importLogs } from "@/lib/server/imports/import-logs";
import { uploadInputs } from "@/lib/server/imports/upload-inputs";
import { route } from "@/lib/server/route";

export const POST = route(async ({ request, query, caller, origin }) => {
  const progressId = query.get("progress");
  const result = await importLogs(caller, uploadInputs(request), { origin, progressId, signal: request.signal });
  return Response.json(result, { status: 201 });
});
