import { streamDownload } from "@/lib/server/download";
import { route } from "@/lib/server/route";
import { reportSession } from "@/lib/server/sessions/export-session";

export const GET = route<{ id: string }>(async ({ request, caller, params, query }) =>
  streamDownload(await reportSession(caller, params.id, query, request.signal)),
);
