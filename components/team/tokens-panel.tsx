"use client";

import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Code } from "@/components/ui/code-block";
import { Field, Input, Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { useWhileListed } from "@/lib/client/resource";
import { useTokens } from "@/lib/client/team";
import { ConfirmButton } from "./confirm-button";
import { Failure, Form } from "./form";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

const SCOPES = { upload: "Upload only", full: "Read and write" };

const REVOCATION_EFFECTS = {
  upload: "Whatever uses this token is refused from now on. What it uploaded stays.",
  full: "Whatever uses this token is refused from now on. What it uploaded stays, and share links made with it keep working until they are revoked below.",
};

export function TokensPanel(): ReactNode {
  const { tokens, create, revoke } = useTokens();
  const created = useWhileListed(create.data, tokens.data?.tokens);
  return (
    <Panel title="API tokens" description="For the upload and record commands, and for scripts. A token acts as its owner.">
      <div className="flex flex-col gap-3 px-3 pb-3">
        <Form key={create.data?.id} onSubmit={create.mutate} className="grid items-end gap-2 sm:grid-cols-[1fr_auto_auto]">
          <Field label="Name">
            <Input name="name" autoComplete="off" placeholder="Nightly evals" required maxLength={80} />
          </Field>
          <Field label="Access">
            <Select name="scope">
              <option value="upload">{SCOPES.upload}</option>
              <option value="full">{SCOPES.full}</option>
            </Select>
          </Field>
          <Button type="submit" disabled={create.isPending}>
            Create token
          </Button>
        </Form>
        <Failure of={create} />
        <Failure of={revoke} />
        {created && (
          <ShownOnce label="New token" value={created.token}>
            The commands read it from <Code>PREFIXSCOPE_TOKEN</Code>.
          </ShownOnce>
        )}
      </div>
      <Loaded query={tokens}>
        {(data) => (
          <Rows label="API tokens" empty="There are no tokens.">
            {data.tokens.map(({ id, name, scope, owner, createdAt, lastUsedAt }) => (
              <Row
                key={id}
                title={
                  <>
                    {name} <Badge>{SCOPES[scope]}</Badge>
                  </>
                }
                detail={
                  <>
                    Made by {owner} on <Time at={createdAt} /> · {lastUsedAt ? "last used " : "never used"}
                    {lastUsedAt && <Time at={lastUsedAt} />}
                  </>
                }
              >
                <ConfirmButton
                  action="Revoke"
                  subject={name}
                  consequence={REVOCATION_EFFECTS[scope]}
                  onConfirm={() => revoke.mutate(id)}
                />
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
