import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { createShare } from "@/lib/server/shares/create-share";
import { listShares } from "@/lib/server/shares/list-shares";

export const GET = route<{ id: string }>(async ({ caller, params }) => ({ shares: await listShares(caller, params.id) }));

export const POST = route<{ id: string }>(async ({ request, caller, params, origin }) =>
  Response.json(await createShare(caller, params.id, await readJson(request), origin), { status: 201 }),
);
