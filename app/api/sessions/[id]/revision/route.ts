import { route } from "@/lib/server/route";
import { getSessionRevision } from "@/lib/server/sessions/get-session";

export const GET = route<{ id: string }>(({ caller, params }) => getSessionRevision(caller, params.id));
