import type { Metadata } from "next";
import type { ReactNode } from "react";
import { OverviewScreen } from "@/components/overview/overview-screen";
import { pageCaller } from "@/lib/server/route";

export const metadata: Metadata = { title: "Overview" };

export default async function OverviewPage(): Promise<ReactNode> {
  await pageCaller();
  return <OverviewScreen />;
}
