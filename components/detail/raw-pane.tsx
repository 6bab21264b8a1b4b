import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { MaskedNote } from "@/components/session/reveal";
import { useScreenState } from "@/components/session/screen-state";
import { CodeBlock } from "@/components/ui/code-block";

export function RawPane(): ReactNode {
  const { requestIndex } = useScreenState().selection;
  return (
    <Answer query={{ kind: "raw", requestIndex }}>
      {({ request, response, shortened }) => (
        <div className="flex flex-col gap-1.5">
          <MaskedNote answer={[request, response]} />
          {shortened && (
            <p className="text-muted text-xs">Long values are shortened here. Export the session to get them in full.</p>
          )}
          <h2 className="font-semibold">Request body</h2>
          <CodeBlock code={request} className="max-h-[28rem]" />
          <h2 className="mt-1.5 font-semibold">Response body</h2>
          {response === null ? (
            <p className="text-muted">Not logged.</p>
          ) : (
            <CodeBlock code={response} className="max-h-[28rem]" />
          )}
        </div>
      )}
    </Answer>
  );
}
