"use client";

import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { AccountMenu } from "@/components/team/account-menu";
import { isGuestPage } from "@/lib/client/api";
import type { Theme } from "@/lib/client/theme";
import { Brand } from "./brand";
import { ThemeMenu } from "./theme-menu";

const NAV_LINKS = [
  { href: "/", label: "Sessions", covers: /^\/(sessions\/|$)/ },
  { href: "/overview", label: "Overview", covers: /^\/overview/ },
  { href: "/compare", label: "Compare", covers: /^\/compare/ },
];

export function TopBar({ theme }: { theme: Theme }): ReactNode {
  const pathname = usePathname();
  const isGuest = isGuestPage(pathname);
  return (
    <header className="flex h-11 shrink-0 items-center gap-1 border-b bg-surface px-3 sm:gap-4 sm:px-5">
      <a href="#main" className="panel fixed top-1 left-1 z-50 -translate-y-20 px-3 py-1.5 focus:translate-y-0">
        Skip to the content
      </a>
      <Brand terse={!isGuest} />
      {!isGuest && (
        <nav aria-label="Main" className="flex h-full min-w-0 overflow-x-auto">
          {NAV_LINKS.map(({ href, label, covers }) => (
            <Link
              key={href}
              href={href}
              aria-current={covers.test(pathname) ? "page" : undefined}
              className="flex items-center border-transparent border-y-2 px-1.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-b-accent aria-[current]:text-ink sm:px-2.5"
            >
              {label}
            </Link>
          ))}
        </nav>
      )}
      <div className="ml-auto flex items-center gap-1">
        <ThemeMenu initial={theme} />
        {!isGuest && <AccountMenu />}
      </div>
    </header>
  );
}
