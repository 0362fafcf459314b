import type { ReactNode } from "react";
import { Scroll } from "./Layout";
import styles from "./Setting.module.css";

export function SettingList({ children }: { children: ReactNode }) {
  return <Scroll className={styles.list}>{children}</Scroll>;
}

export function Setting({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <section className={styles.setting} aria-label={title}>
      <div>
        <h2 className={styles.title}>{title}</h2>
        <small>{about}</small>
      </div>
      <div className={styles.controls}>{children}</div>
    </section>
  );
}

/** Short fields, two to a row. */
export function SettingGrid({ children }: { children: ReactNode }) {
  return <div className={styles.grid}>{children}</div>;
}
