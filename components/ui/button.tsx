import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { classes } from "./classes";
import { firstClickOnly } from "./double-click";

const VARIANTS = {
  primary: "border-transparent bg-accent text-on-accent hover:opacity-90",
  secondary: "border-line-strong bg-surface text-ink hover:bg-subtle aria-pressed:bg-accent-soft",
  ghost: "border-transparent text-muted hover:bg-subtle hover:text-ink aria-pressed:bg-accent-soft aria-pressed:text-accent",
  danger: "border-transparent bg-break text-on-accent hover:opacity-90",
};

const SIZES = { md: "h-8 px-3", sm: "h-7 px-2 text-xs", icon: "size-7" };

interface Look {
  variant?: keyof typeof VARIANTS;
  /** `icon` has no text, so it needs an `aria-label`. */
  size?: keyof typeof SIZES;
}

/** Also for a link that looks like a button. */
export function buttonClass({ variant = "secondary", size = "md" }: Look = {}): string {
  return classes(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium",
    "aria-disabled:pointer-events-none aria-disabled:opacity-50 [&_svg]:size-3.5 [&_svg]:shrink-0",
    VARIANTS[variant],
    SIZES[size],
  );
}

interface ButtonProps extends ComponentProps<"button">, Look {
  /** A double click counts as one click. So it is for every submit and danger button; a stepper counts each. */
  once?: boolean;
}

const ignore = (event: MouseEvent): void => event.preventDefault();

/** A disabled one stays focusable, or a key that disables it, as at the last page, would leave the focus nowhere. */
export function Button({ variant, size, className, once, disabled, onClick, ...props }: ButtonProps): ReactNode {
  const countsOnce = once ?? (props.type === "submit" || variant === "danger");
  return (
    <button
      type="button"
      className={classes(buttonClass({ variant, size }), className)}
      aria-disabled={disabled || undefined}
      onClick={disabled ? ignore : countsOnce ? firstClickOnly(onClick) : onClick}
      {...props}
    />
  );
}
