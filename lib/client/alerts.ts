import type { UseQueryResult } from "@tanstack/react-query";
import type { AlertsState, WebhookInput } from "@/lib/server/alerts/settings";
import { apiSend } from "./api";
import { type Mutation, useChange, useResource } from "./resource";

export type { AlertsState };

/** A webhook as its form has it. The server checks it. */
type FormWebhook = Partial<Record<keyof WebhookInput, unknown>>;

export type WebhookAction = { kind: "save" | "test"; webhook: FormWebhook } | { kind: "remove" };

export function useAlerts(): UseQueryResult<AlertsState> {
  return useResource("/api/alerts");
}

/** One mutation for all three, so that only the latest outcome shows. */
export function useWebhookAction(): Mutation<unknown, WebhookAction> {
  return useChange((action) => {
    if (action.kind === "save") return apiSend("PUT", "/api/alerts", action.webhook);
    return action.kind === "test" ? apiSend("POST", "/api/alerts/test", action.webhook) : apiSend("DELETE", "/api/alerts");
  });
}
