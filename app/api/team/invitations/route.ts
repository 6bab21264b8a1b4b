import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { invite, listInvitations } from "@/lib/server/team/invitations";

export const GET = route(async ({ caller }) => ({ invitations: await listInvitations(caller) }));

export const POST = route(async ({ request, caller, origin }) =>
  Response.json(await invite(caller, await readJson(request), origin), { status: 201 }),
);
