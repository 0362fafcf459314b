import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useDeferredValue, useEffect, useRef } from "react";

const USUAL_ROW_PX = 52;

/** The rows in and near view. The selected one is always drawn, so that a half-typed price survives a scroll. */
export function useRows(count: number, selected: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const rangeExtractor = useCallback(
    (range: Range) => {
      const near = defaultRangeExtractor(range);
      if (selected < 0) return near;
      // Its neighbours too, since the arrow keys can outrun the scroll.
      const around = [selected - 1, selected, selected + 1].filter((index) => index >= 0 && index < range.count);
      return [...new Set([...near, ...around])].sort((a, b) => a - b);
    },
    [selected],
  );
  // The first paint waits only for the rows in view.
  const overscan = useDeferredValue(8, 0);
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_ROW_PX,
    initialRect: { width: 0, height: innerHeight / 2 },
    overscan,
    rangeExtractor,
  });

  useEffect(() => {
    scroller.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, []);

  const drawn = list.getVirtualItems();
  const rows = drawn.map(({ index, start }, at) => ({ index, gap: start - (drawn[at - 1]?.end ?? 0) }));
  return { scroller, rows, rest: list.getTotalSize() - (drawn.at(-1)?.end ?? 0), measure: list.measureElement };
}
