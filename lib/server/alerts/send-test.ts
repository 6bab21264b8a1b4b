import { randomUUID } from "node:crypto";
import { database } from "@/db/connection";
import { alertSettings } from "@/db/schema/alerts";
import { type Caller, requireAdmin } from "../caller";
import { ActionError } from "../errors";
import { post } from "./webhook";

/** Sent at once and never retried: the admin is waiting for the outcome. */
export async function sendTestAlert(caller: Caller): Promise<void> {
  requireAdmin(caller);
  const [settings] = await database().select().from(alertSettings);
  if (!settings) throw new ActionError(409, "no_webhook", "Save a webhook first.");
  const message = "This is a test alert from Prefixscope.";
  const failure = await post({ id: randomUUID(), type: "test", message, path: "/", data: "{}", createdAt: new Date() }, settings);
  if (failure !== null) throw new ActionError(502, "webhook_failed", failure);
}
