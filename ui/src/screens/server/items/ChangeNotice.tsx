import type { ItemView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { KINDS } from "../../../components/kinds";
import { Notice } from "../../../components/Notice";
import type { Plan } from "../plan/usePlan";

/** Saving the plan again is how the engine is told that a change has been seen. */
export function ChangeNotice({ item: { kind, paused, schema_detail }, plan }: { item: ItemView; plan: Plan }) {
  const { noun } = KINDS[kind];
  // The form points at whatever stands in the way of saving.
  const accept = !plan.isEdited && !plan.problem && (
    <Button small busy={plan.isSaving} onClick={plan.save}>
      {paused ? "Sell it at this price" : "Accept the change"}
    </Button>
  );
  return (
    <Notice banner tone="neutral" actionBelow action={accept}>
      <strong>What this {noun} takes or returns has changed</strong> since you priced it.{" "}
      {paused ? "It is not sold until you mend its price." : "It is still on sale, so check that the price still fits."}{" "}
      {!plan.problem && schema_detail}
    </Notice>
  );
}
