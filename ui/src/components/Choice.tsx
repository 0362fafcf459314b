import type { ReactNode } from "react";
import styles from "./Choice.module.css";

type Props = { group: string; title: ReactNode; checked: boolean; onPick: () => void; children: ReactNode };

/** A radio button with room to explain itself. */
export function Choice({ group, title, checked, onPick, children }: Props) {
  return (
    <label className={styles.choice}>
      <input type="radio" className={styles.radio} name={group} checked={checked} onChange={onPick} />
      <span className={styles.text}>
        <strong>{title}</strong>
        <span>{children}</span>
      </span>
    </label>
  );
}

/** It has no `legend`: WebKit counts one's height twice at first, and what follows then jumps under a click. */
export function Question({ text, children }: { text: string; children: ReactNode }) {
  return (
    <fieldset className={styles.question} aria-label={text}>
      <p>{text}</p>
      {children}
    </fieldset>
  );
}
