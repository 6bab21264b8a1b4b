import { listSessions } from "@/lib/server/list/list-sessions";
import { queryOf } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listSessions(caller, queryOf(request)));
