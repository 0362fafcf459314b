import { InlineInput } from "../../../components/Inline";
import { formatCount, NONE } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import styles from "./Plan.module.css";
import { PlanProblem } from "./PlanProblem";
import type { Plan } from "./usePlan";

export function CostSection({ plan, use }: { plan: Plan; use: string }) {
  const label = `Your cost per ${use}`;
  const margins = plan.effect?.margins ?? [];
  const noCost = plan.draft.cost.trim() === "";
  return (
    <section className={styles.cost} aria-label="Cost and margin">
      <small>{label}</small>
      <small>Margin</small>
      <InlineInput label={label} placeholder="$0.00" value={plan.draft.cost} onText={(cost) => plan.edit({ cost })} />
      <ul className={styles.margins}>
        {margins.map(({ price_micros, percent }) => (
          <li key={price_micros}>
            <strong data-loss={percent < 0}>{formatCount(percent).replace("-", "−")}%</strong> at{" "}
            {formatMoney(price_micros)}
          </li>
        ))}
        {margins.length === 0 && <li>{noCost ? "Type a cost to see it" : NONE}</li>}
      </ul>
      <PlanProblem problem={plan.problem} at="cost" />
    </section>
  );
}
