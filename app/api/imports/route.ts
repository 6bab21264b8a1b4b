import { importLogs } from "@/lib/server/imports/import-logs";
import { uploadInputs } from "@/lib/server/imports/upload-inputs";
import { route } from "@/lib/server/route";

export const POST = route(async ({ request, query, caller, origin }) => {
  const progressId = query.get("progress");
  const tags = query.getAll("tag");
  const result = await importLogs(caller, uploadInputs(request), { origin, progressId, tags, signal: request.signal });
  return Response.json(result, { status: 201 });
});
