import type { MouseEvent as ReactMouseEvent } from "react";

/**
 * Swallows the rest of a double click, wherever it lands. A fast server can answer between the two clicks. By then the button is
 * enabled again, or the next row's button has moved under the pointer.
 */
function swallowFurtherClicks(): void {
  const listening = new AbortController();
  function swallow(event: MouseEvent): void {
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
export function firstClickOnly<Click extends ReactMouseEvent>(onClick?: (event: Click) => void): (event: Click) => void {
  return (event) => {
    // The first click hit another element, and made this button appear under the pointer.
    if (event.detail > 1) return event.preventDefault();
    swallowFurtherClicks();
    onClick?.(event);
  };
}
