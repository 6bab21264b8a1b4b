import { route } from "@/lib/server/route";
import { resetPassword } from "@/lib/server/team/members";

export const POST = route<{ id: string }>(async ({ caller, params, origin }) =>
  Response.json(await resetPassword(caller, params.id, origin), { status: 201 }),
);
