import type { Metadata } from "next";
import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { ImportArea } from "@/components/import/import-area";
import { TopBar } from "@/components/shell/top-bar";
import { parseTheme, THEME_COOKIE } from "@/lib/client/theme";
import { Providers } from "./providers";
import "./globals.css";

export const metadata: Metadata = {
  icons: "/icon.svg",
  title: { default: "Prefixscope", template: "%s · Prefixscope" },
  description: "Finds the edit that made Claude drop or reject its thinking blocks, and what it cost.",
  robots: { index: false },
};

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = parseTheme((await cookies()).get(THEME_COOKIE)?.value);
  return (
    <html lang="en" data-theme={theme}>
      <body className="flex min-h-dvh flex-col">
        <Providers>
          <TopBar theme={theme} />
          <main id="main" className="flex min-w-0 flex-1 flex-col">
            <ImportArea>{children}</ImportArea>
          </main>
        </Providers>
      </body>
    </html>
  );
}
