import { randomUUID } from "node:crypto";
import { database } from "@/db/connection";
import { alertSettings } from "@/db/schema/alerts";
import { asObject } from "@/lib/base/json";
import { type Caller, requireAdmin } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { settingsInput } from "./settings";
import { postAlert } from "./webhook";

const trialInput = settingsInput.pick({ url: true, format: true });

/**
 * Sends a test alert at once and never retries it, since the admin is waiting for the outcome. `changes` can give another URL or
 * format, to try them before they are saved.
 */
export async function sendTestAlert(caller: Caller, changes: unknown): Promise<void> {
  requireAdmin(caller);
  const [saved] = await database().select().from(alertSettings);
  if (!saved) throw new ActionError(409, "no_webhook", "Save a webhook first.");
  const settings = { ...saved, ...parseInput(trialInput, { ...saved, ...asObject(changes) }) };
  const message = "This is a test alert from Prefixscope.";
  const failure = await postAlert(
    { id: randomUUID(), type: "test", message, path: "/", data: "{}", createdAt: new Date() },
    settings,
  );
  if (failure !== null) throw new ActionError(502, "webhook_failed", failure);
}
