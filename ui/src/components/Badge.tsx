import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Mode } from "../api/generated";
import styles from "./Badge.module.css";

/** `toll` means a 402 and `test` means test mode, and neither means anything else. */
export type Tone = "neutral" | "success" | "toll" | "danger" | "pending" | "test";

export function Badge({ tone, icon: Icon, children }: { tone: Tone; icon?: LucideIcon; children: ReactNode }) {
  return (
    <span className={styles.badge} data-tone={tone}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

export function ModeBadge({ mode }: { mode: Mode }) {
  return <span className={styles[mode]}>{mode.toUpperCase()}</span>;
}
