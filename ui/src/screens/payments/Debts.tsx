import type { BuyerView } from "../../api/generated";
import { Buyer } from "../../components/Buyer";
import { DebtBadge } from "../../components/Outcome";
import table from "../../components/Table.module.css";
import { formatMoney } from "../../format/money";
import { Records } from "./Records";

export function Debts({ buyers }: { buyers: BuyerView[] }) {
  return (
    <Records
      title="Buyers in debt"
      about="They spent credit that was then refunded or disputed"
      layout="debts"
      headings={
        <>
          <th>Buyer</th>
          <th>State</th>
          <th>Paid calls</th>
          <th className={table.number}>Balance</th>
        </>
      }
      entries={buyers.toSorted((one, other) => one.balance_micros - other.balance_micros)}
    >
      {({ id, label, balance_micros }) => (
        <>
          <td className="truncate">
            <Buyer name={label ?? id} />
          </td>
          <td>
            <DebtBadge />
          </td>
          <td>Blocked until a top-up covers the debt</td>
          <td className={table.number}>
            <strong>{formatMoney(balance_micros)}</strong>
          </td>
        </>
      )}
    </Records>
  );
}
