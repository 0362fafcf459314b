import type { ReactNode, Ref } from "react";
import { Scroll } from "./Layout";
import styles from "./Setting.module.css";

export function SettingList({ children }: { children: ReactNode }) {
  return <Scroll className={styles.list}>{children}</Scroll>;
}

type Props = {
  title: string;
  about: string;
  /** For a setting that the owner can be sent to. It can then take the focus. */
  ref?: Ref<HTMLElement>;
  children: ReactNode;
};

export function Setting({ title, about, ref, children }: Props) {
  return (
    <section ref={ref} className={styles.setting} aria-label={title} tabIndex={ref ? -1 : undefined}>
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
