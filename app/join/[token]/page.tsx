import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Join } from "@/components/team/join";

export const metadata: Metadata = { title: "Join" };

export default async function JoinPage({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  return <Join token={(await params).token} />;
}
