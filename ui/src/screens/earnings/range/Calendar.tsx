import { useState } from "react";
import { DayPicker } from "react-day-picker";
import "react-day-picker/style.css";
import { dayOf, noonOf } from "../../../format/days";
import type { Days } from "./ranges";

const spoken = new Intl.DateTimeFormat("en-US", { dateStyle: "full" });
// The library's own say "4th", which voice control does not match to the "4" on the button.
const LABELS = { labelDayButton: (day: Date) => spoken.format(day) };

type Props = { days: Days | undefined; onPick: (one: string, other: string) => void };

/** One click picks a day, and the next stretches it to a range. */
export default function Calendar({ days, onPick }: Props) {
  const [anchor, setAnchor] = useState<string>();
  return (
    <DayPicker
      mode="range"
      fixedWeeks
      showOutsideDays
      labels={LABELS}
      weekStartsOn={1}
      defaultMonth={days && noonOf(days.to)}
      selected={days && { from: noonOf(days.from), to: noonOf(days.to) }}
      onSelect={(_, clicked) => {
        const day = dayOf(clicked);
        onPick(anchor ?? day, day);
        setAnchor(anchor ? undefined : day);
      }}
    />
  );
}
