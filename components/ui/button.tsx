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

/** Returns a button's classes, for a link that should look like a button. */
export function buttonClass({ variant = "secondary", size = "md" }: Look = {}): string {
  return classes(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium",
    "aria-disabled:pointer-events-none aria-disabled:opacity-50 [&_svg]:size-3.5 [&_svg]:shrink-0",
    VARIANTS[variant],
    SIZES[size],
  );
}

interface ButtonProps extends ComponentProps<"button">, Look {
  /** Treats a double click as one click. This is the default for submit and danger buttons. */
  once?: boolean;
}

const ignore = (event: MouseEvent): void => event.preventDefault();

/**
 * Uses `aria-disabled`, so that a disabled button stays focusable. Otherwise pressing "Next" up to the last page would lose the
 * focus.
 */
export function Button({ variant, size, className, once, disabled, onClick, ...props }: ButtonProps): ReactNode {
  const countsOnce = once ?? (props.type === "submit" || variant === "danger");
  const handleClick = countsOnce ? firstClickOnly(onClick) : onClick;
  return (
    <button
      type="button"
      className={classes(buttonClass({ variant, size }), className)}
      aria-disabled={disabled || undefined}
      onClick={disabled ? ignore : handleClick}
      {...props}
    />
  );
}
