import styles from "./Switch.module.css";

type Props = { label: string; on: boolean; onToggle: (on: boolean) => void };

export function Switch({ label, on, onToggle }: Props) {
  return (
    <button
      type="button"
      role="switch"
      className={styles.switch}
      aria-label={label}
      aria-checked={on}
      onClick={() => onToggle(!on)}
    />
  );
}
