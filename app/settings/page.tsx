import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Settings } from "@/components/team/settings";
import { requirePageCaller } from "@/lib/server/page-caller";

export const metadata: Metadata = { title: "Settings" };

export default async function SettingsPage(): Promise<ReactNode> {
  await requirePageCaller();
  return <Settings />;
}
