import type { OutcomeCounts } from "../../api/generated";
import { ALL_OUTCOMES, OUTCOMES } from "../../components/Outcome";
import { StackedBar } from "../../components/StackedBar";
import { formatCount } from "../../format/count";
import styles from "./Feed.module.css";
import { totalOf } from "./OutcomeTiles";

// Keeps a lone call from filling the chart.
const LOWEST_CEILING = 4;

type Props = { bars: OutcomeCounts[]; barSeconds: number; counts: OutcomeCounts };

export function CallBars({ bars, barSeconds, counts }: Props) {
  const peak = Math.max(0, ...bars.map(totalOf));
  const average = totalOf(counts) / bars.length;
  const minutes = (bars.length * barSeconds) / 60;
  return (
    <figure>
      <figcaption className={styles.caption}>
        <span>Calls per {barSeconds === 1 ? "second" : `${barSeconds} seconds`}</span>
        <small>
          Average <strong>{average > 0 && average < 0.1 ? "<0.1" : formatCount(average)}</strong> Peak{" "}
          <strong>{formatCount(peak)}</strong>
        </small>
      </figcaption>
      <div className={styles.bars} aria-hidden>
        {bars.map((bar, position) => (
          <StackedBar
            // biome-ignore lint/suspicious/noArrayIndexKey: a bar is its place on the time axis
            key={position}
            ceiling={Math.max(peak, LOWEST_CEILING)}
            parts={ALL_OUTCOMES.map((outcome) => ({ color: OUTCOMES[outcome].mark, value: bar[outcome] }))}
          />
        ))}
      </div>
      <div className={styles.axis} aria-hidden>
        <span>{minutes} min ago</span>
        <span>{minutes / 2} min ago</span>
        <span>Now</span>
      </div>
    </figure>
  );
}
