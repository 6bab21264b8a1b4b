import type { ReactNode } from "react";
import { Workbench } from "@/components/session/workbench";
import { pageCaller } from "@/lib/server/route";

export default async function SessionPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  await pageCaller();
  const { id } = await params;
  return <Workbench key={id} source={{ kind: "session", id }} />;
}
