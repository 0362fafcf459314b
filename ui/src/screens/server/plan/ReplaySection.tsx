import type { Replay, ReplayDay } from "../../../api/generated";
import { PaneSection } from "../../../components/Pane";
import { StackedBar } from "../../../components/StackedBar";
import { plural } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { formatDay } from "../../../format/time";
import styles from "./Replay.module.css";
import type { Plan } from "./usePlan";

const weekday = new Intl.DateTimeFormat("en-US", { weekday: "short", timeZone: "UTC" });
const RULE_COLORS = [1, 3, 4, 5];

/** What past calls would have been charged under the plan as it is typed. */
export function ReplaySection({ plan, use }: { plan: Plan; use: string }) {
  const replay = plan.effect?.replay;
  const title = `${replay?.source === "feed" ? `Recent ${use}s` : "Last 7 days"} at this price`;
  if (!replay || replay.calls === 0) {
    return (
      <PaneSection title={title}>
        <small className={styles.none}>{whyNot(plan, use)}</small>
      </PaneSection>
    );
  }

  const { lines, cost_micros, free_cost_micros, profit_micros } = replay;
  return (
    <PaneSection
      title={title}
      aside={<strong className={styles.total}>{formatMoney(replay.would_charge_micros)}</strong>}
    >
      {replay.would_charge_micros > 0 && <Bars replay={replay} />}
      <ul className={styles.lines}>
        {lines.map(({ label, calls, would_charge_micros }, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two rules may have the same label
          <li key={position} hidden={calls === 0 && position === lines.length - 1}>
            <span className={styles.swatch} style={{ background: colorOf(position, replay) }} />
            <span className={styles.label}>{label}</span> <small>{plural(calls, use)}</small>{" "}
            <span>{formatMoney(would_charge_micros)}</span>
          </li>
        ))}
      </ul>
      {(plan.isEdited || cost_micros > 0) && (
        <dl className={styles.sums}>
          {plan.isEdited && (
            <>
              <dt>They were charged</dt>
              <dd>{formatMoney(replay.charged_micros)}</dd>
            </>
          )}
          {free_cost_micros > 0 && (
            <>
              <dt>Cost of the free {use}s</dt>
              <dd>{formatMoney(free_cost_micros)}</dd>
            </>
          )}
          {cost_micros > 0 && (
            <>
              <dt>Profit after {formatMoney(cost_micros)} in costs</dt>
              <dd className={styles.profit} data-tone={profit_micros < 0 ? "danger" : "success"}>
                {formatMoney(profit_micros)}
              </dd>
            </>
          )}
        </dl>
      )}
      <small>{replay.caveat}</small>
    </PaneSection>
  );
}

function whyNot({ unfinished, problem, effect }: Plan, use: string): string {
  if (unfinished) return "Fill in the empty fields to try this price.";
  if (problem) return "Mend the problem above to try this price.";
  if (!effect) return "Trying this price…";
  return effect.replay.left_out > 0 ? effect.replay.caveat : `There are no ${use}s to try it on yet.`;
}

function Bars({ replay }: { replay: Replay }) {
  const ceiling = Math.max(...replay.days.map(heightOf));
  return (
    <ol className={styles.days} aria-label="By day">
      {replay.days.map((day) => (
        <li key={day.date} title={readoutOf(day, replay)}>
          <div className={styles.bar} role="img" aria-label={readoutOf(day, replay)}>
            <StackedBar
              ceiling={ceiling}
              parts={day.series_micros.map((value, position) => ({ color: colorOf(position, replay) ?? "", value }))}
            />
          </div>
          <span aria-hidden>{weekday.format(new Date(day.date))}</span>
        </li>
      ))}
    </ol>
  );
}

function readoutOf({ date, series_micros }: ReplayDay, { lines }: Replay): string {
  const parts = series_micros.flatMap((micros, at) =>
    micros > 0 ? `${lines[at]?.label}: ${formatMoney(micros)}` : [],
  );
  return `${formatDay(date)}\n${parts.join("\n") || "Nothing charged"}`;
}

/** The lines are the rules, the base price, and last the free calls, which have no bar. */
function colorOf(position: number, { lines }: Replay): string | undefined {
  if (position === lines.length - 1) return undefined;
  return `var(--chart-${position === lines.length - 2 ? 2 : RULE_COLORS[position % RULE_COLORS.length]})`;
}

// Sizes the chart only.
function heightOf(day: ReplayDay): number {
  return day.series_micros.reduce((height, part) => height + part, 0);
}
