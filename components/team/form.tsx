import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import type { FormValues } from "@/lib/client/resource";

interface FormProps {
  onSubmit: (values: FormValues) => void;
  className?: string;
  children: ReactNode;
}

/** Hands over its fields by name. It is a POST, so that a submit before the script has loaded puts no password in the URL. */
export function Form({ onSubmit, className = "flex flex-col gap-3", children }: FormProps): ReactNode {
  return (
    <form
      method="post"
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(Object.fromEntries([...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value)])));
      }}
    >
      {children}
    </form>
  );
}

export function Failure({ of: { error } }: { of: { error: Error | null } }): ReactNode {
  return error && <Notice tone="break">{error.message}</Notice>;
}
