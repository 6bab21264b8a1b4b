import { route } from "@/lib/server/route";
import { openShare } from "@/lib/server/shares/open-share";

export const GET = route<{ token: string }>(({ params, query }) => openShare(params.token, query.get("target") || undefined));
