import { RotateCw } from "lucide-react";
import type { Mode, SettlementState, SettlementView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Buyer } from "../../components/Buyer";
import { ExplorerLink } from "../../components/ExplorerLink";
import { ErrorNotice } from "../../components/Notice";
import { OutcomeBadge } from "../../components/Outcome";
import table from "../../components/Table.module.css";
import { formatMoney } from "../../format/money";
import { formatClock, formatMoment } from "../../format/time";
import { RecordNote, Records } from "./Records";

const OUTCOMES = { pending: "pending", settled: "paid", rejected: "failed" } as const satisfies Record<
  SettlementState,
  string
>;

const isPending = ({ state }: SettlementView) => state === "pending";

export function Settlements({ mode, settlements }: { mode: Mode; settlements: SettlementView[] }) {
  const check = useCommand("settlement_check");
  const checkNow = (
    <>
      <small role="status">{check.isSuccess && `Checked at ${formatClock(check.submittedAt)}`}</small>
      <Button small icon={RotateCw} busy={check.isPending} onClick={() => check.mutate({ mode })}>
        Check now
      </Button>
    </>
  );
  return (
    <Records
      title="Wallet settlements"
      about="Counted once they have settled"
      action={settlements.some(isPending) && checkNow}
      notice={<ErrorNotice banner error={check.error} />}
      layout="settlements"
      headings={
        <>
          <th>Time</th>
          <th>State</th>
          <th>For</th>
          <th>Payer</th>
          <th>Paid by</th>
          <th>Transaction</th>
          <th className={table.number}>Amount</th>
        </>
      }
      entries={settlements.toSorted((one, other) => other.id - one.id)}
      isOpen={isPending}
    >
      {({ at_ms, state, sold, buyer_label, wallet, amount_micros, note }) => (
        <>
          <td className={table.faint}>{formatMoment(at_ms)}</td>
          <td>
            <OutcomeBadge outcome={OUTCOMES[state]} />
          </td>
          <td className="truncate" title={sold ?? undefined}>
            {sold ? <code>{sold}</code> : "Credit"}
          </td>
          <td className="truncate">
            <Buyer name={buyer_label ?? wallet.payer} />
          </td>
          <td>{wallet.protocol}</td>
          <td>
            <ExplorerLink wallet={wallet} />
          </td>
          <td className={table.number}>
            {state === "settled" ? (
              <strong>{formatMoney(amount_micros)}</strong>
            ) : (
              <small>{formatMoney(amount_micros)}</small>
            )}
          </td>
          {note && <RecordNote>{note}</RecordNote>}
        </>
      )}
    </Records>
  );
}
