// Notices when someone is using the list, so that it does not move under them.

import { type FocusEvent, type PointerEvent, type UIEvent, useEffect, useMemo, useRef, useState } from "react";

/** A pointer that has lain this long was left there, and is not about to click. */
const POINTER_REST_MS = 15_000;

const FREE = { pointer: false, keyboard: false, scrolled: false, browsing: false };

export type Hold = ReturnType<typeof useHold>["hold"];

export function useHold() {
  const [reasons, setReasons] = useState(FREE);
  const scroller = useRef<HTMLDivElement>(null);
  const pointer = useRef({ place: "", timer: 0 });
  useEffect(() => () => clearTimeout(pointer.current.timer), []);

  const hold = useMemo(() => {
    const set = (reason: keyof typeof FREE, holds: boolean) =>
      setReasons((reasons) => (reasons[reason] === holds ? reasons : { ...reasons, [reason]: holds }));

    function onPointerMove({ clientX, clientY, target }: PointerEvent) {
      // WebKit also reports a move when rows slide under a pointer at rest.
      const place = `${clientX} ${clientY}`;
      if (place === pointer.current.place) return;
      clearTimeout(pointer.current.timer);
      pointer.current = { place, timer: window.setTimeout(() => set("pointer", false), POINTER_REST_MS) };
      set("pointer", target instanceof Element && target.closest("tbody") !== null);
    }

    function onScroll({ currentTarget }: UIEvent) {
      set("scrolled", currentTarget.scrollTop > 0);
      if (currentTarget.scrollTop <= 0) set("browsing", false);
    }

    return {
      scroller,
      listeners: {
        onScroll,
        onPointerMove,
        onPointerLeave: () => set("pointer", false),
        onClick: () => set("pointer", false),
        onFocus: ({ target }: FocusEvent) => set("keyboard", target.matches("tbody :focus-visible")),
        onBlur: () => set("keyboard", false),
      },
      browse: () => set("browsing", true),
      release() {
        scroller.current?.scrollTo(0, 0);
        setReasons(FREE);
      },
    };
  }, []);

  return { hold, isHeld: Object.values(reasons).some(Boolean), wantsOlder: reasons.scrolled || reasons.browsing };
}
