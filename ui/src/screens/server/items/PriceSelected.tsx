import { useState } from "react";
import type { Item, PlanChange } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { Field, TextInput } from "../../../components/Field";
import { KINDS } from "../../../components/kinds";
import { plural } from "../../../format/count";
import styles from "../Server.module.css";
import type { Shelf } from "./shelves";

type Props = { server: string; shelf: Shelf; items: Item[]; onDone: () => void; onClose: () => void };

/** Sets the same price, allowance or cost on several items, as one change. */
export function PriceSelected({ server, shelf, items, onDone, onClose }: Props) {
  const { noun, use } = KINDS[shelf.kinds[0]];
  const [price, setPrice] = useState("");
  const [allowance, setAllowance] = useState("");
  const [cost, setCost] = useState("");
  const change: PlanChange = {
    ...(price.trim() && { base: { amount: price, per_unit: null } }),
    ...(allowance.trim() && { free_per_day: allowance }),
    ...(cost.trim() && { cost }),
  };

  const set = useCommand("plan_set");

  function save() {
    const named = items.map(({ kind, name }) => ({ kind, name }));
    const onSuccess = () => {
      onClose();
      onDone();
    };
    set.mutate({ server, items: named, change }, { onSuccess });
  }

  const typing = (keep: (text: string) => void) => (text: string) => {
    set.reset();
    keep(text);
  };

  return (
    <Confirm
      title={`Price ${plural(items.length, noun)}`}
      description="What you leave empty stays as it is, and so do their rules."
      action="Set prices"
      disabled={Object.keys(change).length === 0}
      command={set}
      onConfirm={save}
      onClose={onClose}
    >
      <Field label={`Price per ${use}`} hint="An amount in US dollars, “free” or “hidden”.">
        {(field) => <TextInput {...field} value={price} onText={typing(setPrice)} />}
      </Field>
      <div className={styles.pair}>
        <Field label={`Free ${use}s per buyer`} hint="Each day. 0 for none.">
          {(field) => <TextInput {...field} inputMode="numeric" value={allowance} onText={typing(setAllowance)} />}
        </Field>
        <Field label={`Cost to you per ${use}`} hint="0 for none.">
          {(field) => <TextInput {...field} value={cost} onText={typing(setCost)} />}
        </Field>
      </div>
    </Confirm>
  );
}
