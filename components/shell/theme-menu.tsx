"use client";

import { Check, Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Menu, MenuItem } from "@/components/ui/menu";
import { applyTheme, type Theme } from "@/lib/client/theme";

const CHOICES: { theme: Theme; label: string; icon: ReactNode }[] = [
  { theme: "system", label: "System", icon: <Monitor /> },
  { theme: "light", label: "Light", icon: <Sun /> },
  { theme: "dark", label: "Dark", icon: <Moon /> },
];

export function ThemeMenu({ initial }: { initial: Theme }): ReactNode {
  const [current, setCurrent] = useState(initial);
  function choose(theme: Theme): void {
    applyTheme(theme);
    setCurrent(theme);
  }
  return (
    <Menu
      trigger={
        <Button variant="ghost" size="icon" aria-label="Theme">
          {CHOICES.find(({ theme }) => theme === current)?.icon}
        </Button>
      }
    >
      {CHOICES.map(({ theme, label, icon }) => (
        <MenuItem key={theme} role="menuitemradio" aria-checked={theme === current} onSelect={() => choose(theme)}>
          {icon}
          {label}
          {theme === current && <Check className="ml-auto" />}
        </MenuItem>
      ))}
    </Menu>
  );
}
