import { ArrowDown, ArrowUp, CircleMinus, Plus, X } from "lucide-react";
import type { Condition, RuleDraft } from "../../../api/generated";
import { IconButton } from "../../../components/Button";
import { ConditionFields } from "./ConditionFields";
import { conditionOn } from "./comparisons";
import { MOST_CONDITIONS, moved } from "./draft";
import styles from "./Plan.module.css";
import { PlanProblem } from "./PlanProblem";
import { PriceFields } from "./PriceFields";
import { type RuleAction, RuleMenu } from "./RuleMenu";
import type { Plan } from "./usePlan";

type Props = {
  plan: Plan;
  rule: RuleDraft;
  position: number;
  /** Changes the rules, then puts the focus on the control with this label. */
  rearrange: (rules: RuleDraft[], focus: string) => void;
};

function conditionName(rule: number, condition: number): string {
  return condition === 0 ? `Rule ${rule + 1}` : `Rule ${rule + 1} condition ${condition + 1}`;
}

export function RuleRow({ plan, rule, position, rearrange }: Props) {
  const { rules } = plan.draft;
  const { when, price } = rule;
  const number = position + 1;
  const changed = (change: Partial<RuleDraft>) => rules.with(position, { ...rule, ...change });
  const move = (to: number) => rearrange(moved(rules, position, to), `More for rule ${to + 1}`);
  const read = plan.arguments.filter(({ name }) => when.some(({ argument }) => argument === name));
  const next = plan.arguments.find((argument) => !read.includes(argument)) ?? plan.arguments[0];
  const optional = plan.arguments.filter(
    (one) => one.dearest_when_absent && (read.includes(one) || one.name === price.per_unit?.argument),
  );

  function addCondition() {
    if (next)
      rearrange(changed({ when: [...when, conditionOn(next)] }), `${conditionName(position, when.length)} argument`);
  }

  function removal({ argument }: Condition, at: number): RuleAction {
    const run = () => rearrange(changed({ when: when.toSpliced(at, 1) }), `Rule ${number} argument`);
    return { label: `Remove condition ${at + 1} (${argument})`, icon: CircleMinus, possible: true, run };
  }

  return (
    <li className={styles.row} aria-label={`Rule ${number}`}>
      <div className={styles.lines}>
        {when.map((condition, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a condition has no identity but its place
          <div key={at} className={styles.line}>
            <span className={styles.lead}>{at === 0 ? "When" : "and"}</span>
            <ConditionFields
              name={conditionName(position, at)}
              condition={condition}
              all={plan.arguments}
              onChange={(edited) => plan.edit({ rules: changed({ when: when.with(at, edited) }) })}
            />
          </div>
        ))}
        <PriceFields
          name={`Rule ${number}`}
          lead="costs"
          price={price}
          all={plan.arguments}
          onChange={(edited) => plan.edit({ rules: changed({ price: edited }) })}
        />
      </div>
      <div className={styles.tools}>
        <IconButton
          className={styles.tool}
          icon={X}
          label={`Remove rule ${number}`}
          onClick={() => rearrange(rules.toSpliced(position, 1), "Base price")}
        />
        <RuleMenu
          name={`rule ${number}`}
          actions={[
            {
              label: "Add a condition",
              icon: Plus,
              possible: next !== undefined && when.length < MOST_CONDITIONS,
              run: addCondition,
            },
            { label: "Move up", icon: ArrowUp, possible: position > 0, run: () => move(position - 1) },
            { label: "Move down", icon: ArrowDown, possible: number < rules.length, run: () => move(position + 1) },
            ...(when.length > 1 ? when.map(removal) : []),
          ]}
        />
      </div>
      {optional.map(({ name }) => (
        <small key={name} className={styles.remark}>
          A call without <code>{name}</code> pays the dearest price it could reach.
        </small>
      ))}
      <PlanProblem problem={plan.problem} at={position} />
    </li>
  );
}
