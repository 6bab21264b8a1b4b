import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { deleteSessions } from "@/lib/server/sessions/delete-sessions";

export const POST = route(async ({ request, caller }) => deleteSessions(caller, await readJson(request)));
