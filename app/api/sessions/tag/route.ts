import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { tagSessions } from "@/lib/server/sessions/tag-sessions";

export const POST = route(async ({ request, caller }) => tagSessions(caller, await readJson(request)));
