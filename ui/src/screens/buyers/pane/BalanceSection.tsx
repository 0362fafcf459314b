import { useState } from "react";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { Row } from "../../../components/Layout";
import { DebtBadge } from "../../../components/Outcome";
import { PaneSection } from "../../../components/Pane";
import { TextField } from "../../../components/TextField";
import { plural } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { type BuyerProps, type DialogProps, nameOf } from "../buyer";
import styles from "./BuyerPane.module.css";
import { DialogButton } from "./DialogButton";
import { Fact, Facts } from "./Facts";

export function BalanceSection({ mode, buyer }: BuyerProps) {
  const inDebt = buyer.balance_micros < 0;
  const give = (
    <DialogButton dialog={(close) => <GiveCredit mode={mode} buyer={buyer} onClose={close} />}>
      Give credit
    </DialogButton>
  );
  return (
    <PaneSection title="Balance" aside={give}>
      <Row>
        <strong className={styles.balance}>{formatMoney(buyer.balance_micros)}</strong>
        {inDebt && <DebtBadge />}
      </Row>
      {inDebt && <small>They spent credit that was then refunded or disputed. Paid calls wait for a top-up.</small>}
      <Facts>
        {buyer.gifted_micros > 0 && <Fact label="Of that, given by you">{formatMoney(buyer.gifted_micros)}</Fact>}
        <Fact label="Spent today (UTC)">{formatMoney(buyer.spent_today_micros)}</Fact>
        <Fact label="Spent in all">
          {formatMoney(buyer.spent_micros)} <small>on {plural(buyer.paid_calls, "call")}</small>
        </Fact>
      </Facts>
    </PaneSection>
  );
}

function GiveCredit({ mode, buyer, onClose }: DialogProps) {
  const credit = useCommand("buyer_credit");
  const [amount, setAmount] = useState("");
  return (
    <Confirm
      title={`Give ${nameOf(buyer)} credit`}
      description="They spend it like credit they paid for, but it never counts as earned. It cannot be taken back."
      action="Give credit"
      disabled={amount.trim() === ""}
      command={credit}
      onConfirm={() => credit.mutate({ mode, buyer: buyer.id, amount: amount.trim() }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField label="Amount" hint="In dollars." inputMode="decimal" value={amount} onText={setAmount} />
    </Confirm>
  );
}
