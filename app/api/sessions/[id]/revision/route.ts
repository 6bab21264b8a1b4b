import { route } from "@/lib/server/route";
import { getSessionState } from "@/lib/server/sessions/session-state";

export const GET = route<{ id: string }>(({ caller, params }) => getSessionState(caller, params.id));
