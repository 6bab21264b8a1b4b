"use client";

import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { useLoadSamples } from "@/lib/client/list";

export function SamplesButton(): ReactNode {
  const { mutate, isPending, isSuccess, error } = useLoadSamples();
  return (
    <div className="flex flex-col items-start gap-2">
      <Button disabled={isPending} onClick={() => mutate()}>
        {isPending ? <Spinner /> : <FlaskConical />} Load sample sessions
      </Button>
      {isSuccess && <Notice tone="ok">The samples are in the list, each marked “Sample”.</Notice>}
      {error && <Notice tone="break">{error.message}</Notice>}
    </div>
  );
}
