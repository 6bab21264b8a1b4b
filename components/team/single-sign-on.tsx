"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { useMe, useSingleSignOn } from "@/lib/client/sign-in";
import { Failure } from "./form";

const NO_ANSWER = "The provider did not answer in time, or did not confirm who you are. Try again.";

/** Messages by the URL's error code. The URL's error description is never shown, because anyone can write one. */
const FAILURES = new Map([
  ["not_invited", "That account is not a member. Choose another, or ask an admin for an invitation and start from its link."],
  [
    "wrong_email",
    "That account has another e-mail address than this invitation. The invitation still works: try again with the address below.",
  ],
  ["link_gone", "The invitation was used, was withdrawn or has expired. Ask an admin for a new one."],
  ["account_not_linked", "The provider has not verified that e-mail address. Sign in with your password."],
  ["access_denied", "The provider did not let you in."],
  ["oidc_unreachable", NO_ANSWER],
  ["invalid_code", NO_ANSWER],
  ["unable_to_get_user_info", NO_ANSWER],
]);

const WRONG_ACCOUNT = ["not_invited", "wrong_email"];

interface SingleSignOnProps {
  next?: string;
  invitation?: string;
  /** Set once the user has tried a password, which hides the last sign-on failure. */
  superseded: boolean;
}

/** The single sign-on button, and the reason if a sign-on has just failed. Renders nothing on a server without OIDC. */
export function SingleSignOn({ superseded, ...body }: SingleSignOnProps): ReactNode {
  const name = useMe().data?.oidcName;
  const failure = useSearchParams().get("error");
  const start = useSingleSignOn({ ...body, askAgain: WRONG_ACCOUNT.includes(failure ?? "") });
  if (!name) return null;
  return (
    <>
      {failure && start.isIdle && !superseded && (
        <Notice tone="break">{FAILURES.get(failure) ?? "Single sign-on failed. Try again, or tell an admin."}</Notice>
      )}
      <Button once disabled={start.isPending} onClick={() => start.mutate()}>
        Continue with {name}
      </Button>
      <Failure of={start} />
      <p className="text-center text-muted text-xs">or with a password</p>
    </>
  );
}
