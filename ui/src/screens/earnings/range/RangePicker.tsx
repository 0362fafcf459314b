import * as Popover from "@radix-ui/react-popover";
import { CalendarDays, ChevronDown, Globe } from "lucide-react";
import { useState } from "react";
import type { DateRange } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { dayOf, formatDays, timeZoneName } from "../../../format/days";
import { CustomRange } from "./CustomRange";
import styles from "./Range.module.css";
import { CUSTOM, type Days, months, type NamedRange, nameOf, presets } from "./ranges";

type Props = {
  range: DateRange;
  /** The range as dates, once the engine has said. */
  days: Days | undefined;
  onPick: (range: DateRange) => void;
};

export function RangePicker({ range, days, onPick }: Props) {
  const [open, setOpen] = useState(false);
  const now = new Date();
  const name = nameOf(range, now);
  const dates = days && formatDays(days.from, days.to);

  function pick(range: DateRange) {
    onPick(range);
    setOpen(false);
  }

  const choices = (label: string, ranges: NamedRange[]) => (
    <fieldset className={styles.choices} aria-label={label}>
      {ranges.map(({ label, range }) => (
        <button key={label} type="button" aria-pressed={label === name} onClick={() => pick(range)}>
          {label}
        </button>
      ))}
    </fieldset>
  );

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button icon={CalendarDays} className={styles.trigger} aria-label={`Date range: ${name} ${dates ?? ""}`}>
          {name === CUSTOM && dates ? (
            <span className="truncate">{dates}</span>
          ) : (
            <>
              {name} <span className={styles.dates}>{dates}</span>
            </>
          )}
          <ChevronDown />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className={styles.picker} align="end" sideOffset={4} aria-label="Date range">
          {choices("Presets", presets(now))}
          {choices("Months", months(now))}
          <CustomRange start={days ?? { from: dayOf(now), to: dayOf(now) }} onPick={pick} />
          <Zone />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

function Zone() {
  return (
    <small className={styles.zone}>
      <Globe /> Days follow this computer's clock: {timeZoneName()}
    </small>
  );
}
