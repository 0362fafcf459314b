import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Empty.module.css";

type Props = { icon: LucideIcon; title: string; action?: ReactNode; children: ReactNode };

export function Empty({ icon: Icon, title, action, children }: Props) {
  return (
    <div className={styles.empty}>
      <span className={styles.icon}>
        <Icon />
      </span>
      <h2>{title}</h2>
      <p className={styles.advice}>{children}</p>
      {action}
    </div>
  );
}
