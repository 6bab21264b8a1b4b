import { listImports } from "@/lib/server/list/list-imports";
import { readQueryString } from "@/lib/server/overview/scope";
import { route } from "@/lib/server/route";

export const GET = route(({ request, caller }) => listImports(caller, readQueryString(request)));
