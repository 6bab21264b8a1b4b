import { sendTestAlert } from "@/lib/server/alerts/send-test";
import { route } from "@/lib/server/route";

export const POST = route(({ caller }) => sendTestAlert(caller));
