import type { ReactNode } from "react";
import { Gone } from "@/components/session/gone";

export default function SessionNotFound(): ReactNode {
  return <Gone kind="session" />;
}
