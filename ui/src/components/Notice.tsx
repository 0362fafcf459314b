import { clsx } from "clsx";
import { Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiError } from "../api/generated";
import type { Tone } from "./Badge";
import styles from "./Notice.module.css";
import { Prose } from "./Prose";

type Placement = {
  /** Runs from edge to edge, under a page's header. */
  banner?: boolean;
  action?: ReactNode;
  /** For a narrow place or a long label. */
  actionBelow?: boolean;
};

// A failure lands at the end of its form, which may be out of sight.
function reveal(notice: HTMLElement | null): void {
  notice?.scrollIntoView({ block: "nearest" });
}

export function Notice({
  tone,
  banner,
  action,
  actionBelow,
  children,
}: Placement & { tone: Tone; children: ReactNode }) {
  const isFailure = tone === "danger";
  return (
    <div
      ref={isFailure && !banner ? reveal : undefined}
      className={clsx(styles.notice, banner && styles.banner)}
      data-tone={tone}
      role={isFailure ? "alert" : "note"}
    >
      {isFailure ? <TriangleAlert className={styles.icon} /> : <Info className={styles.icon} />}
      <div className={styles.text}>
        {children}
        {actionBelow && action && <div className={styles.below}>{action}</div>}
      </div>
      {!actionBelow && action}
    </div>
  );
}

/** The cause and the next step. A server's own output follows the cause on further lines. */
export function ErrorNotice({ error, ...placement }: Placement & { error: Omit<ApiError, "code"> | null }) {
  if (!error) return null;
  const [cause, ...output] = error.message.split("\n");
  return (
    <Notice key={cause} tone="danger" {...placement}>
      <p className={styles.cause}>{cause}</p>
      {output.length > 0 && <pre className={styles.output}>{output.join("\n")}</pre>}
      {error.next_step && (
        <p>
          <Prose text={error.next_step} />
        </p>
      )}
    </Notice>
  );
}
