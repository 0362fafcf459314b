import type { ItemKind } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { KINDS } from "../../../components/kinds";
import { Form, Row, Spacer } from "../../../components/Layout";
import { CostSection } from "./CostSection";
import styles from "./Plan.module.css";
import { RulesSection } from "./RulesSection";
import { Summary } from "./Summary";
import type { Plan } from "./usePlan";

export function PlanForm({ id, plan, kind }: { id: string; plan: Plan; kind: ItemKind }) {
  return (
    <Form id={id} className={styles.form} onSubmit={() => plan.isEdited && plan.save()}>
      <RulesSection plan={plan} kind={kind} />
      <CostSection plan={plan} use={KINDS[kind].use} />
    </Form>
  );
}

/** Save stands away from where "Test as a buyer" comes back, so that a double click runs no call. */
export function SaveBar({ formId, plan }: { formId: string; plan: Plan }) {
  const obstacle = plan.problem ? "This cannot be saved as it is." : plan.unfinished && "Some fields are still empty.";
  return (
    <div className={styles.saveBar}>
      <p role="status" title={plan.effect?.summary}>
        {obstacle || (plan.effect && <Summary>{`Once saved: ${plan.effect.summary}`}</Summary>)}
      </p>
      <Row>
        <Button type="submit" form={formId} variant="primary" busy={plan.isSaving}>
          Save
        </Button>
        <Button onClick={plan.discard}>Discard</Button>
        <Spacer />
        <small>Not in force yet</small>
      </Row>
    </div>
  );
}
