import type { ReactNode } from "react";
import { Field, Input } from "@/components/ui/input";

export function NewPasswordField({ name, label }: { name: string; label: string }): ReactNode {
  return (
    <Field label={label} hint="At least 10 characters.">
      <Input name={name} type="password" autoComplete="new-password" required minLength={10} maxLength={128} />
    </Field>
  );
}
