import { getOverview } from "@/lib/server/overview/get-overview";
import { queryOf } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => getOverview(caller, queryOf(request)));
