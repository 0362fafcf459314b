import { clsx } from "clsx";
import type { DayFigures } from "../../../api/generated";
import { Meter } from "../../../components/Meter";
import table from "../../../components/Table.module.css";
import { formatCount, formatShare, NONE } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import styles from "./Items.module.css";

export const FIGURE = clsx(table.number, table.optional);

export function DayCells({ day }: { day: DayFigures }) {
  const none = <span className={table.faint}>{NONE}</span>;
  return (
    <>
      <td className={FIGURE}>{day.calls > 0 ? formatCount(day.calls) : none}</td>
      <td className={FIGURE}>
        {day.offers > 0 ? (
          <>
            <Meter part={day.payments} whole={day.offers} />
            <span className={styles.rate}>{formatShare(day.payments, day.offers)}</span>
          </>
        ) : (
          none
        )}
      </td>
      <td className={FIGURE}>{day.paid_calls > 0 ? <strong>{formatMoney(day.earned_micros)}</strong> : none}</td>
    </>
  );
}
