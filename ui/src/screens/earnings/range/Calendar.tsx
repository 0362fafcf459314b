import { useState } from "react";
import { DayPicker } from "react-day-picker";
import "react-day-picker/style.css";
import { dayOf, noonOf } from "../../../format/days";
import type { Days } from "./ranges";

type Props = { days: Days | undefined; onPick: (one: string, other: string) => void };

/** One click picks a day, and the next stretches it to a range. */
export default function Calendar({ days, onPick }: Props) {
  const [anchor, setAnchor] = useState<string>();
  return (
    <DayPicker
      mode="range"
      fixedWeeks
      showOutsideDays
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
