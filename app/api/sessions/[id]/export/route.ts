import { streamDownload } from "@/lib/server/download";
import { route } from "@/lib/server/route";
import { exportSession } from "@/lib/server/sessions/export-session";

export const GET = route<{ id: string }>(async ({ caller, params, query }) =>
  streamDownload(await exportSession(caller, params.id, query)),
);
