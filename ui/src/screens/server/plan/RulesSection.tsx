import { Gift, Plus } from "lucide-react";
import { useRef } from "react";
import { flushSync } from "react-dom";
import type { ArgumentView, ItemKind } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { KINDS } from "../../../components/kinds";
import { PaneSection } from "../../../components/Pane";
import { ALLOWANCE_LABEL, AllowanceRow } from "./AllowanceRow";
import { conditionOn } from "./comparisons";
import { MOST_RULES } from "./draft";
import type { Edits } from "./edits";
import styles from "./Plan.module.css";
import { PlanProblem } from "./PlanProblem";
import { PriceFields } from "./PriceFields";
import { RuleRow } from "./RuleRow";
import type { Plan } from "./usePlan";

const FIRST_ALLOWANCE = "20";

export function RulesSection({ plan, kind }: { plan: Plan; kind: ItemKind }) {
  const list = useRef<HTMLOListElement>(null);
  const { rules, base, free_per_day } = plan.draft;
  const { noun, use } = KINDS[kind];
  const canAddRule = plan.arguments.length > 0 && rules.length < MOST_RULES;
  const hasOthers = rules.length > 0 || free_per_day !== "";

  // The control that was used moves or goes away, so the keyboard needs a new place.
  function editThenFocus(change: Edits, label: string) {
    flushSync(() => plan.edit(change));
    list.current?.querySelector<HTMLElement>(`[aria-label="${label}"]`)?.focus();
  }

  function addRule(argument: ArgumentView) {
    const rule = { when: [conditionOn(argument)], price: { amount: "", per_unit: null } };
    editThenFocus({ rules: [...rules, rule] }, `Rule ${rules.length + 1} value`);
  }

  return (
    <PaneSection title="Rules" aside={hasOthers && <small>First match wins</small>}>
      <ol ref={list} className={styles.rules}>
        {rules.map((rule, position) => (
          <RuleRow
            // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no identity but its place
            key={position}
            plan={plan}
            rule={rule}
            position={position}
            rearrange={(rearranged, focus) => editThenFocus({ rules: rearranged }, focus)}
          />
        ))}
        <AllowanceRow plan={plan} use={use} onRemove={() => editThenFocus({ free_per_day: "" }, "Base price")} />
        <li className={styles.base} aria-label="Base">
          <PriceFields
            name="Base"
            lead={hasOthers ? `Every other ${use}` : `Every ${use}`}
            price={base}
            all={plan.arguments}
            onChange={(edited) => plan.edit({ base: edited })}
          />
          {hasOthers && base.amount.trim().toLowerCase() === "hidden" && (
            <small>Nothing above applies while the {noun} is hidden.</small>
          )}
          <PlanProblem problem={plan.problem} at="base" />
        </li>
      </ol>
      <div className={styles.add}>
        {canAddRule && <small>Add a rule from this {noun}’s arguments</small>}
        {canAddRule &&
          plan.arguments.map((argument) => (
            <Button
              key={argument.name}
              small
              icon={Plus}
              aria-label={`Add a rule on ${argument.name}`}
              onClick={() => addRule(argument)}
            >
              <code className="truncate">{argument.name}</code>
            </Button>
          ))}
        {free_per_day === "" && (
          <Button small icon={Gift} onClick={() => editThenFocus({ free_per_day: FIRST_ALLOWANCE }, ALLOWANCE_LABEL)}>
            Free allowance
          </Button>
        )}
      </div>
    </PaneSection>
  );
}
