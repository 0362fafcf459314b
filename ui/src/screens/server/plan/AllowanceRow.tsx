import { X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../../components/Button";
import { InlineInput } from "../../../components/Inline";
import styles from "./Plan.module.css";
import { PlanProblem } from "./PlanProblem";
import type { Plan } from "./usePlan";

export const ALLOWANCE_LABEL = "Free calls a day";

export function AllowanceRow({ plan, use, onRemove }: { plan: Plan; use: string; onRemove: () => void }) {
  // Emptying the field on the way to another number must not take the row away.
  const [typing, setTyping] = useState(false);
  if (plan.draft.free_per_day === "" && !typing) return null;

  function type(free_per_day: string) {
    setTyping(true);
    plan.edit({ free_per_day });
  }

  function remove() {
    setTyping(false);
    onRemove();
  }

  return (
    <li className={styles.row} aria-label="Free allowance">
      <div className={styles.line}>
        <span className={styles.lead}>First</span>
        <InlineInput
          label={ALLOWANCE_LABEL}
          inputMode="numeric"
          value={plan.draft.free_per_day}
          onText={type}
          onBlur={() => setTyping(false)}
        />
        <span>{use}s a day, per buyer</span>
        <strong className={styles.free}>Free</strong>
      </div>
      <IconButton className={styles.tool} icon={X} label="Remove the free allowance" onClick={remove} />
      <PlanProblem problem={plan.problem} at="allowance" />
    </li>
  );
}
