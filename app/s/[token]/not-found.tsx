import type { ReactNode } from "react";
import { Gone } from "@/components/session/gone";

export default function LinkNotFound(): ReactNode {
  return <Gone kind="shared" />;
}
