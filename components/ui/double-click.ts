import type { MouseEvent as ReactMouseEvent } from "react";

/**
 * Swallows the further clicks of a double click, wherever they land. By the second one a fast server has answered, so the
 * button is enabled again, or the next row's has moved under the pointer.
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

/** Wraps a click handler, so that a double click is one click. */
export function firstClickOnly<Click extends ReactMouseEvent>(onClick?: (event: Click) => void): (event: Click) => void {
  return (event) => {
    // The first click went to something else, which put this button here.
    if (event.detail > 1) return event.preventDefault();
    swallowFurtherClicks();
    onClick?.(event);
  };
}
