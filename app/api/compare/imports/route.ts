import { listImports } from "@/lib/server/list/list-imports";
import { queryOf } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listImports(caller, queryOf(request)));
