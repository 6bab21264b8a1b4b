"use client";

import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { Field, Input, Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { type AlertsState, useWebhookAction, type WebhookAction } from "@/lib/client/alerts";
import type { FormValues } from "@/lib/client/resource";
import { ConfirmButton } from "./confirm-button";
import { Failure, Form } from "./form";

function describeResult(action: WebhookAction, saved: AlertsState["webhook"]): string {
  if (action.kind !== "test") return action.kind === "save" ? "The webhook is saved." : "The webhook is removed.";
  const { url, format } = action.webhook;
  // The server stores the URL normalised.
  const isSaved = new URL(String(url)).href === saved?.url && format === saved.format;
  return `The test alert was delivered.${isSaved ? "" : " These settings are not saved yet, so real alerts do not use them."}`;
}

export function WebhookForm({ webhook }: Pick<AlertsState, "webhook">): ReactNode {
  const [hasThreshold, setHasThreshold] = useState(webhook ? webhook.brokenThreshold !== null : false);
  const action = useWebhookAction();

  function submit({ intent, url, format, onNewCause, brokenThreshold, windowHours }: FormValues): void {
    const threshold = hasThreshold && { brokenThreshold: Number(brokenThreshold), windowHours: Number(windowHours) };
    const kind = intent === "test" ? "test" : "save";
    action.mutate({ kind, webhook: { url, format, onNewCause: onNewCause !== undefined, ...threshold } });
  }

  /** Clears the last result, which would otherwise seem to be about the edited fields. */
  function forgetOutcome(): void {
    if (!action.isPending) action.reset();
  }

  return (
    <Form key={String(webhook === null)} onSubmit={submit} onChange={forgetOutcome} className="flex flex-col gap-3 px-3 pb-3">
      <div className="grid gap-2 sm:grid-cols-[1fr_auto]">
        <Field label="Webhook address">
          <Input
            name="url"
            type="url"
            autoComplete="off"
            placeholder="https://"
            required
            readOnly={action.isPending}
            defaultValue={webhook?.url}
          />
        </Field>
        <Field label="Format">
          <Select name="format" defaultValue={webhook?.format}>
            <option value="json">Plain JSON</option>
            <option value="slack">Slack</option>
          </Select>
        </Field>
      </div>
      <fieldset className="flex flex-col gap-1">
        <legend className="mb-1 font-medium">Send an alert when</legend>
        <label className="flex min-h-8 items-center gap-2">
          <input type="checkbox" name="onNewCause" defaultChecked={webhook?.onNewCause ?? true} />a cause is seen for the first
          time
        </label>
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <label className="flex min-h-8 items-center gap-2">
            <input type="checkbox" checked={hasThreshold} onChange={(event) => setHasThreshold(event.target.checked)} />
            broken sessions reach
          </label>
          <Input
            name="brokenThreshold"
            aria-label="Number of broken sessions"
            {...{ type: "number", min: 1, required: true, disabled: !hasThreshold, className: "w-18" }}
            defaultValue={webhook?.brokenThreshold ?? 5}
          />
          <span className="flex items-center gap-2">
            within
            <Input
              name="windowHours"
              aria-label="Window in hours"
              {...{ type: "number", min: 1, max: 720, required: true, disabled: !hasThreshold, className: "w-18" }}
              defaultValue={webhook?.windowHours ?? 24}
            />
            hours
          </span>
        </div>
      </fieldset>
      {webhook?.format === "json" && (
        <div className="flex items-end gap-2 *:first:flex-1">
          <Field label="Signing secret">
            <Input readOnly value={webhook.secret} className="bg-subtle font-mono text-xs" />
          </Field>
          <CopyButton text={webhook.secret} size="md" />
        </div>
      )}
      <Failure of={action} />
      {action.isSuccess && (
        <Notice tone="ok">
          <p role="status">{describeResult(action.variables, webhook)}</p>
        </Notice>
      )}
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" disabled={action.isPending}>
          Save webhook
        </Button>
        {webhook && (
          <>
            <Button type="submit" name="intent" value="test" disabled={action.isPending}>
              Send a test
            </Button>
            <ConfirmButton
              action="Remove"
              subject="the webhook"
              consequence="Alerts that wait for a retry are dropped. A new webhook gets a new signing secret."
              onConfirm={() => action.mutate({ kind: "remove" })}
            />
          </>
        )}
      </div>
    </Form>
  );
}
