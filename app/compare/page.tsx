import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CompareScreen } from "@/components/compare/compare-screen";
import { requirePageCaller } from "@/lib/server/page-caller";

export const metadata: Metadata = { title: "Compare" };

export default async function ComparePage(): Promise<ReactNode> {
  await requirePageCaller();
  return <CompareScreen />;
}
