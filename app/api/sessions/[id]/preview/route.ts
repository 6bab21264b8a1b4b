import { route } from "@/lib/server/route";
import { previewSession } from "@/lib/server/sessions/export-session";

export const GET = route<{ id: string }>(({ caller, params, query }) => previewSession(caller, params.id, query));
