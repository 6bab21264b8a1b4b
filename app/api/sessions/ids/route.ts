import { listSessionIds } from "@/lib/server/list/list-ids";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listSessionIds(caller, readQueryString(request)));
