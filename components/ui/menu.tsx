"use client";

import { DropdownMenu as Primitive } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }): ReactNode {
  return (
    <Primitive.Root modal={false}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="panel z-50 min-w-40 p-1 shadow-lg outline-none"
        >
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export function MenuItem(props: Omit<ComponentProps<typeof Primitive.Item>, "className">): ReactNode {
  return (
    <Primitive.Item
      className="flex h-8 cursor-pointer items-center gap-2 rounded px-2 outline-none data-highlighted:bg-accent-soft data-disabled:opacity-50 [&_svg]:size-3.5 [&_svg]:text-muted"
      {...props}
    />
  );
}
