import { route } from "@/lib/server/route";
import { refusal } from "@/lib/server/traces/otlp-http";
import { receiveTraces } from "@/lib/server/traces/receive-traces";

export const POST = route(async ({ caller, request, query }) => receiveTraces(caller, request, query.getAll("tag")), refusal);
