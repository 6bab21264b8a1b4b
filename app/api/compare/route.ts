import { compare } from "@/lib/server/overview/compare";
import { queryOf } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => compare(caller, queryOf(request)));
