import type { ReactNode } from "react";
import { Field, Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import type { FormValues } from "@/lib/client/resource";

interface FormProps {
  onSubmit: (values: FormValues) => void;
  onChange?: () => void;
  className?: string;
  children: ReactNode;
}

/**
 * Passes its fields to `onSubmit` by name, including the pressed button if that has a name. The method is POST, so that
 * submitting before the script has loaded cannot put a password in the URL.
 */
export function Form({ onSubmit, onChange, className = "flex flex-col gap-3", children }: FormProps): ReactNode {
  return (
    <form
      method="post"
      className={className}
      onChange={onChange}
      onSubmit={(event) => {
        event.preventDefault();
        const fields = new FormData(event.currentTarget, (event.nativeEvent as SubmitEvent).submitter);
        onSubmit(Object.fromEntries([...fields].map(([name, value]) => [name, String(value)])));
      }}
    >
      {children}
    </form>
  );
}

/** Shows the error of a query or a mutation, if it has one. */
export function Failure({ of: { error } }: { of: { error: Error | null } }): ReactNode {
  return error && <Notice tone="break">{error.message}</Notice>;
}

/** The centred card of the sign-in and invitation pages. */
export function EntryCard({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="px-3 py-[8vh]">
      <div className="panel mx-auto flex max-w-sm flex-col gap-3 p-5">
        <h1 className="font-semibold text-lg">{title}</h1>
        {children}
      </div>
    </div>
  );
}

export function NewPasswordField({ name, label }: { name: string; label: string }): ReactNode {
  return (
    <Field label={label} hint="At least 10 characters.">
      <Input name={name} type="password" autoComplete="new-password" required minLength={10} maxLength={128} />
    </Field>
  );
}
