import { share } from "../format/count";
import styles from "./StackedBar.module.css";

type Props = {
  /** From the bottom up. */
  parts: { color: string; value: number }[];
  /** The value at the top of the chart. */
  ceiling: number;
};

export function StackedBar({ parts, ceiling }: Props) {
  return (
    <div className={styles.bar}>
      {parts
        .filter(({ value }) => value > 0)
        .map(({ color, value }, position) => (
          <div
            // biome-ignore lint/suspicious/noArrayIndexKey: two parts may have the same colour
            key={position}
            className={styles.part}
            style={{ height: `${share(value, ceiling) * 100}%`, backgroundColor: color }}
          />
        ))}
    </div>
  );
}
