import { formatCount } from "../format/count";
import styles from "./FlagMark.module.css";

/** Counts what is new or has changed, and so waits for the owner. */
export function FlagMark({ count }: { count: number }) {
  if (count === 0) return null;
  const label = `${formatCount(count)} new or changed`;
  return (
    <span className={styles.mark} role="img" aria-label={label} title={label}>
      {formatCount(count)}
    </span>
  );
}
