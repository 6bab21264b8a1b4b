import { listSessions } from "@/lib/server/list/list-sessions";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listSessions(caller, readQueryString(request)));
