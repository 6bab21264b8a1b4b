import { listSessionIds } from "@/lib/server/list/list-ids";
import { queryOf } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listSessionIds(caller, queryOf(request)));
