import { lazy, Suspense, useState } from "react";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Form } from "../../../components/Layout";
import { isDay } from "../../../format/days";
import styles from "./Range.module.css";
import type { Days } from "./ranges";

const Calendar = lazy(() => import("./Calendar"));

/** Any two days, clicked or typed. */
export function CustomRange({ start, onPick }: { start: Days; onPick: (days: Days) => void }) {
  const [typed, setTyped] = useState({ from: start.from, to: start.to });
  const [tried, setTried] = useState(false);
  const [from, to] = [typed.from.trim(), typed.to.trim()];
  const days = isDay(from) && isDay(to) ? inOrder(from, to) : undefined;
  const field = (end: keyof Days, label: string) => (
    <Field label={label} problem={tried && !isDay(typed[end].trim()) ? "Write a day as 2027-01-31." : undefined}>
      {(control) => (
        <TextInput
          {...control}
          placeholder="YYYY-MM-DD"
          value={typed[end]}
          onText={(text) => setTyped({ ...typed, [end]: text })}
        />
      )}
    </Field>
  );
  return (
    <Form className={styles.custom} onSubmit={() => (days ? onPick(days) : setTried(true))}>
      <div className={styles.calendar}>
        <Suspense>
          <Calendar days={days} onPick={(one, other) => setTyped(inOrder(one, other))} />
        </Suspense>
      </div>
      <div className={styles.ends}>
        {field("from", "From")}
        {field("to", "To")}
        <Button type="submit" variant="primary" className={styles.apply}>
          Apply
        </Button>
      </div>
    </Form>
  );
}

function inOrder(one: string, other: string): Days {
  return one <= other ? { from: one, to: other } : { from: other, to: one };
}
