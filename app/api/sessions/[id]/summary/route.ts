import { streamDownload } from "@/lib/server/download";
import { route } from "@/lib/server/route";
import { summariseSession } from "@/lib/server/sessions/export-session";

export const GET = route<{ id: string }>(async ({ caller, params, query }) =>
  streamDownload(await summariseSession(caller, params.id, query)),
);
