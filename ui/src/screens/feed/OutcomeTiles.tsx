import type { Outcome, OutcomeCounts } from "../../api/generated";
import { CALL_OUTCOMES, OUTCOMES } from "../../components/Outcome";
import { formatCount } from "../../format/count";
import styles from "./Feed.module.css";

export function totalOf(counts: OutcomeCounts): number {
  return CALL_OUTCOMES.reduce((total, outcome) => total + counts[outcome], 0);
}

type Props = { counts: OutcomeCounts; outcome: Outcome | undefined; onPick: (outcome: Outcome | undefined) => void };

export function OutcomeTiles({ counts, outcome: picked, onPick }: Props) {
  return (
    <fieldset className={styles.tiles} aria-label="Filter by outcome">
      {[undefined, ...CALL_OUTCOMES].map((outcome) => {
        const look = outcome && OUTCOMES[outcome];
        return (
          <button
            key={outcome ?? "all"}
            type="button"
            className={styles.tile}
            data-tone={look?.tone}
            aria-pressed={outcome === picked}
            onClick={() => onPick(outcome === picked ? undefined : outcome)}
          >
            <span className={styles.tileLabel}>
              {look && <look.icon />}
              {look?.label ?? "All"}
            </span>
            <strong className={styles.tileCount}>{formatCount(outcome ? counts[outcome] : totalOf(counts))}</strong>
          </button>
        );
      })}
    </fieldset>
  );
}
