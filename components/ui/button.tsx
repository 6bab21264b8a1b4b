import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { joinClasses } from "./classes";

/**
 * Swallows the rest of a double click, wherever it lands. A fast server can answer between the two clicks. By then the button is
 * enabled again, or the next row's button has moved under the pointer.
 */
function swallowFurtherClicks(): void {
  const listening = new AbortController();
  function swallow(event: globalThis.MouseEvent): void {
    if (event.detail > 1) {
      event.preventDefault();
      event.stopPropagation();
    } else listening.abort();
  }
  for (const type of ["mousedown", "click"] as const) {
    window.addEventListener(type, swallow, { capture: true, signal: listening.signal });
  }
}

/** Wraps a click handler, so that a double click counts as one click. */
function ignoreRepeatClicks<Click extends MouseEvent>(onClick?: (event: Click) => void): (event: Click) => void {
  return (event) => {
    // The first click hit another element, and made this button appear under the pointer.
    if (event.detail > 1) return event.preventDefault();
    swallowFurtherClicks();
    onClick?.(event);
  };
}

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
export function getButtonClass({ variant = "secondary", size = "md" }: Look = {}): string {
  return joinClasses(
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
  const handleClick = countsOnce ? ignoreRepeatClicks(onClick) : onClick;
  return (
    <button
      type="button"
      className={joinClasses(getButtonClass({ variant, size }), className)}
      aria-disabled={disabled || undefined}
      onClick={disabled ? ignore : handleClick}
      {...props}
    />
  );
}
