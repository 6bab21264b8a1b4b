import { route } from "@/lib/server/route";
import { getSharedDetail } from "@/lib/server/shares/open-share";

export const GET = route<{ token: string }>(({ params, query }) => getSharedDetail(params.token, query.get("q")));
