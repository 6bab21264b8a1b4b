import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { join, readInvitation } from "@/lib/server/team/join";

export const GET = route<{ token: string }>(({ params }) => readInvitation(params.token));

export const POST = route<{ token: string }>(async ({ request, params }) =>
  join(params.token, await readJson(request), request.headers),
);
