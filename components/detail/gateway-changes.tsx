import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { MaskedDiffNote } from "@/components/session/reveal";
import { useScreenState } from "@/components/session/screen-state";
import { formatList } from "@/lib/base/words";
import { ChangeView } from "./change-view";

/** Compares a call as the client sent it with the same call as the gateway forwarded it. Renders nothing if they are equal. */
export function GatewayChanges({ requestIndex }: { requestIndex: number }): ReactNode {
  if (!useScreenState().session.requests[requestIndex]?.marks?.includes("gateway")) return null;
  return (
    <section aria-label="What the gateway changed" className="col-span-full">
      <Answer query={{ kind: "request", requestIndex }}>
        {({ gateway }) => (
          <div className="flex flex-col gap-2">
            <p className="font-semibold">The gateway changed {formatList(gateway?.names ?? [])} of this call.</p>
            {[...(gateway?.changes ?? []).entries()].map(([index, change]) => (
              <ChangeView key={index} change={change} before="From the client" after="From the gateway" laterFirst={false} />
            ))}
            {gateway && <MaskedDiffNote changes={gateway.changes} />}
          </div>
        )}
      </Answer>
    </section>
  );
}
