import { share } from "../format/count";
import styles from "./Meter.module.css";

/** Illustrates a figure that stands beside it in text. */
export function Meter({ part, whole, color = "var(--accent)" }: { part: number; whole: number; color?: string }) {
  return (
    <span className={styles.track} aria-hidden>
      <span className={styles.fill} style={{ width: `${share(part, whole) * 100}%`, background: color }} />
    </span>
  );
}
