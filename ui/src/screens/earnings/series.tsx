import styles from "./Earnings.module.css";

/** A report gives this many items a series of their own, and folds the rest into one more. */
export const NAMED_SERIES = 4;

export function seriesColor(rank: number): string {
  return `var(--chart-${Math.min(rank, NAMED_SERIES) + 1})`;
}

export function Swatch({ color }: { color: string }) {
  return <span className={styles.swatch} style={{ background: color }} />;
}
