import { ScrollText } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import type { LogLine, ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { formatClock } from "../../format/time";
import styles from "./LogsTab.module.css";

const NEAR_END_PX = 24;

export function LogsTab({ server }: { server: ServerView }) {
  const logs = useRead("server_logs", { server: server.name });
  return (
    <Loaded query={logs}>
      {(lines) =>
        lines.length > 0 ? (
          <Lines lines={lines} />
        ) : (
          <Empty icon={ScrollText} title="Nothing printed yet">
            What the server writes to stderr shows here while it runs.
          </Empty>
        )
      }
    </Loaded>
  );
}

/** Follows the newest line, unless the owner has scrolled up to read. */
function Lines({ lines }: { lines: LogLine[] }) {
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
      aria-label="Server log"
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
        </div>
      ))}
    </div>
  );
}
