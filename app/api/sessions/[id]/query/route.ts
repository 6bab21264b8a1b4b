import { route } from "@/lib/server/route";
import { getSessionDetail } from "@/lib/server/sessions/get-session";

export const GET = route<{ id: string }>(({ request, caller, params }) =>
  getSessionDetail(caller, params.id, new URL(request.url).searchParams.get("q")),
);
