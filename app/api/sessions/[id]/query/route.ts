import { route } from "@/lib/server/route";
import { getSessionDetail } from "@/lib/server/sessions/get-session";

export const GET = route<{ id: string }>(({ query, caller, params }) =>
  getSessionDetail(caller, params.id, query.get("q"), query.get("reveal") === "1"),
);
