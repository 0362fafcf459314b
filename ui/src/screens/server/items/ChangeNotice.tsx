import type { ItemView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { KINDS } from "../../../components/kinds";
import { Notice } from "../../../components/Notice";
import { formatMoney } from "../../../format/money";
import type { Plan } from "../plan/usePlan";

/** Saving the plan again is how the engine is told that a change has been seen. */
export function ChangeNotice({ item: { kind, dearest_micros }, plan }: { item: ItemView; plan: Plan }) {
  const { noun, use } = KINDS[kind];
  const needsMending = typeof plan.problem?.place === "number";
  const accept = !plan.isEdited && !needsMending && (
    <Button small busy={plan.isSaving} onClick={plan.save}>
      Accept the change
    </Button>
  );
  return (
    <Notice banner tone="neutral" actionBelow action={accept}>
      <strong>What this {noun} takes or returns has changed</strong> since you priced it.{" "}
      {dearest_micros === null
        ? "It is still on sale, so check that the price still fits."
        : `Every ${use} costs ${formatMoney(dearest_micros)}, its dearest price, until you have checked its rules.`}
    </Notice>
  );
}
