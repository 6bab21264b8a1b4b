import { startOidc } from "@/lib/server/auth/oidc";
import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";

export const POST = route(async ({ request }) => startOidc(await readJson(request), request.headers));
