import { signOut } from "@/lib/server/auth/sign-in";
import { route } from "@/lib/server/route";

export const POST = route(({ request, caller }) => signOut(caller, request.headers));
