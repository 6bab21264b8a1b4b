import { changePassword } from "@/lib/server/auth/sign-in";
import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";

export const POST = route(async ({ request, caller }) => changePassword(caller, await readJson(request), request.headers));
