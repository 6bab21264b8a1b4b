import type { ReactNode } from "react";
import { Home } from "@/components/home/home";
import { pageCaller } from "@/lib/server/route";

export default async function HomePage(): Promise<ReactNode> {
  await pageCaller();
  return <Home />;
}
