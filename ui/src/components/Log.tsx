import { type ReactNode, useLayoutEffect, useRef } from "react";
import type { LogLine } from "../api/generated";
import { formatClock } from "../format/time";
import styles from "./Log.module.css";

const NEAR_END_PX = 24;

type Props = { label: string; lines: LogLine[]; actionFor?: (line: LogLine) => ReactNode };

/** Follows the newest line, unless the owner has scrolled up to read. */
export function Log({ label, lines, actionFor }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);

  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  });

  return (
    <div
      ref={box}
      className={styles.log}
      role="log"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {lines.map((line, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines have no id and hold no state
        <div key={position} className={styles.line} data-source={line.source}>
          <time>{formatClock(line.at_ms)}</time>
          <span>{line.source}</span>
          <pre className={styles.text}>{line.text}</pre>
          {actionFor?.(line)}
        </div>
      ))}
    </div>
  );
}
