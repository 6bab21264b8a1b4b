import type { ReactNode } from "react";
import { Workbench } from "@/components/session/workbench";

/** The page holds nothing of the session: the token is checked by the API that it calls. */
export default async function SharedSessionPage({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  const { token } = await params;
  return <Workbench key={token} source={{ kind: "shared", token }} />;
}
