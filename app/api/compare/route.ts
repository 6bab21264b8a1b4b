import { compare } from "@/lib/server/overview/compare";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => compare(caller, readQueryString(request)));
