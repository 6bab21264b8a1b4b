import type { UseQueryResult } from "@tanstack/react-query";
import type { AlertsState } from "@/lib/server/alerts/settings";
import { apiSend } from "./api";
import { type Change, useChange, useResource } from "./resource";

export type { AlertsState };

export type WebhookAction = { kind: "save"; webhook: object } | { kind: "test" } | { kind: "remove" };

export function useAlerts(): UseQueryResult<AlertsState> {
  return useResource("/api/alerts");
}

/** One mutation for all three, so that only the latest outcome shows. */
export function useWebhookAction(): Change<unknown, WebhookAction> {
  return useChange((action) => {
    if (action.kind === "save") return apiSend("PUT", "/api/alerts", action.webhook);
    return action.kind === "test" ? apiSend("POST", "/api/alerts/test") : apiSend("DELETE", "/api/alerts");
  });
}
