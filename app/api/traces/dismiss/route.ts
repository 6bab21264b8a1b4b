import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { dismissNotices } from "@/lib/server/traces/notices";

export const POST = route(async ({ request, caller }) => dismissNotices(caller, await readJson(request)));
