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

export function Question({ text, children }: { text: string; children: ReactNode }) {
  return (
    <fieldset className={styles.question}>
      <legend>{text}</legend>
      {children}
    </fieldset>
  );
}
