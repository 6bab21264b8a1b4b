import type { UseQueryResult } from "@tanstack/react-query";
import type { AlertsState, WebhookInput } from "@/lib/server/alerts/settings";
import { apiSend } from "./api";
import { type Mutation, useResource, useResourceMutation } from "./resource";

export type { AlertsState };

/** The webhook form's values, not yet validated. The server validates them. */
type FormWebhook = Partial<Record<keyof WebhookInput, unknown>>;

export type WebhookAction = { kind: "save" | "test"; webhook: FormWebhook } | { kind: "remove" };

export function useAlerts(): UseQueryResult<AlertsState> {
  return useResource("/api/alerts");
}

/** Saves, tests or removes the webhook. The three share one mutation, so that the form shows only the latest result. */
export function useWebhookAction(): Mutation<unknown, WebhookAction> {
  return useResourceMutation((action) => {
    if (action.kind === "save") return apiSend("PUT", "/api/alerts", action.webhook);
    return action.kind === "test" ? apiSend("POST", "/api/alerts/test", action.webhook) : apiSend("DELETE", "/api/alerts");
  });
}
