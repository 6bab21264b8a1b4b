import { finishOidc } from "@/lib/server/auth/oidc";
import { route } from "@/lib/server/route";

export const GET = route(({ request }) => finishOidc(request));
