import type { ArgumentView, PriceDraft, UnitDraft } from "../../../api/generated";
import { InlineInput, InlineSelect } from "../../../components/Inline";
import styles from "./Plan.module.css";

type Props = {
  /** Starts the label of each field. */
  name: string;
  lead: string;
  price: PriceDraft;
  all: ArgumentView[];
  onChange: (price: PriceDraft) => void;
};

const NO_AMOUNT = /^\s*(free|hidden)\s*$/i;
const UNITS = { number: "per unit of", list: "per item in", text: "per character of" };

/** An amount for the call, or for each unit of an argument between a floor and a ceiling. */
export function PriceFields({ name, lead, price, all, onChange }: Props) {
  const unit = price.per_unit;
  const units = all.flatMap(({ name, kind }) =>
    kind === "boolean" ? [] : { value: name, label: `${UNITS[kind]} ${name}` },
  );
  if (unit && !units.some(({ value }) => value === unit.argument)) {
    units.push({ value: unit.argument, label: `${UNITS.number} ${unit.argument}` });
  }
  const setUnit = (per_unit: UnitDraft | null) => onChange({ ...price, per_unit });

  return (
    <>
      <div className={styles.line}>
        <span className={styles.lead}>{lead}</span>
        <InlineInput
          label={`${name} price`}
          title="An amount in US dollars, or “free”"
          placeholder="$0.01"
          value={price.amount}
          onText={(amount) => onChange({ ...price, amount })}
        />
        {units.length > 0 && (unit || !NO_AMOUNT.test(price.amount)) && (
          <InlineSelect
            label={`${name} unit`}
            options={[{ value: "", label: "per call" }, ...units]}
            value={unit?.argument ?? ""}
            onPick={(argument) => setUnit(argument === "" ? null : { floor: "", ceiling: "", ...unit, argument })}
          />
        )}
      </div>
      {unit && (
        <div className={styles.line}>
          <span className={styles.lead}>floor</span>
          <InlineInput
            label={`${name} floor`}
            title="The least that a call costs"
            placeholder="One unit"
            value={unit.floor}
            onText={(floor) => setUnit({ ...unit, floor })}
          />
          <span className={styles.phrase}>
            ceiling
            <InlineInput
              label={`${name} ceiling`}
              title="The most that a call costs"
              placeholder="$1.00"
              value={unit.ceiling}
              onText={(ceiling) => setUnit({ ...unit, ceiling })}
            />
          </span>
        </div>
      )}
    </>
  );
}
