import { getFilterChoices } from "@/lib/server/overview/filter-choices";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => getFilterChoices(caller, readQueryString(request)));
