import type { OutcomeCounts } from "../../api/generated";
import { CALL_OUTCOMES, OUTCOMES } from "../../components/Outcome";
import { formatCount } from "../../format/count";
import styles from "./Feed.module.css";
import { totalOf } from "./OutcomeTiles";

// Keeps a lone call from filling the chart.
const LOWEST_CEILING = 4;
const HEIGHT = 50;
const THINNEST = 2;

type Props = { bars: OutcomeCounts[]; barSeconds: number; counts: OutcomeCounts };

export function CallBars({ bars, barSeconds, counts }: Props) {
  const peak = Math.max(0, ...bars.map(totalOf));
  const average = totalOf(counts) / bars.length;
  const minutes = (bars.length * barSeconds) / 60;
  return (
    <figure className={styles.chart}>
      <figcaption className={styles.caption}>
        <span>Calls per {barSeconds === 1 ? "second" : `${barSeconds} seconds`}</span>
        <small>
          Average <strong>{average > 0 && average < 0.1 ? "<0.1" : formatCount(average)}</strong> Peak{" "}
          <strong>{formatCount(peak)}</strong>
        </small>
      </figcaption>
      <svg className={styles.bars} viewBox={`0 0 ${bars.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden>
        {outlines(bars, Math.max(peak, LOWEST_CEILING)).map(({ outcome, path }) => (
          <path key={outcome} d={path} fill={OUTCOMES[outcome].mark} />
        ))}
      </svg>
      <div className={styles.axis} aria-hidden>
        <span>{minutes} min ago</span>
        <span>{minutes / 2} min ago</span>
        <span>Now</span>
      </div>
    </figure>
  );
}

/** One path for each outcome, because hundreds of boxes would be laid out again with every batch of calls. */
function outlines(bars: OutcomeCounts[], ceiling: number) {
  const tops = bars.map(() => HEIGHT);
  // Leaves room for the outcomes that are drawn taller than their share.
  const scale = (HEIGHT - 2 * THINNEST) / ceiling;
  return CALL_OUTCOMES.map((outcome) => {
    const boxes = bars.map((bar, x) => {
      if (bar[outcome] === 0) return "";
      const height = Math.max(Math.round(bar[outcome] * scale), THINNEST);
      const top = (tops[x] ?? HEIGHT) - height;
      tops[x] = top - 1;
      return `M${x} ${top}h.75v${height}h-.75z`;
    });
    return { outcome, path: boxes.join("") };
  });
}
