import { type RefObject, useLayoutEffect, useState } from "react";

export interface Viewport {
  left: number;
  top: number;
  width: number;
  height: number;
  measured: boolean;
}

/** What the server draws for. */
const USUAL: Viewport = { left: 0, top: 0, width: 1280, height: 320, measured: false };

/** What a scrolling box has in sight. Until the box has been measured, it is that of a usual window. */
export function useViewport(box: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState(USUAL);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const measure = (): void =>
      setViewport({
        left: element.scrollLeft,
        top: element.scrollTop,
        width: element.clientWidth,
        height: element.clientHeight,
        measured: true,
      });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [box]);
  return viewport;
}
