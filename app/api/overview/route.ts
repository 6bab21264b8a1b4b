import { getOverview } from "@/lib/server/overview/get-overview";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => getOverview(caller, readQueryString(request)));
