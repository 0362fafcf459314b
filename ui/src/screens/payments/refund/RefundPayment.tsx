import { useState } from "react";
import type { Mode, PaymentView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";
import { Field, TextInput } from "../../../components/Field";
import { shortenId } from "../../../format/id";
import { formatMoney, formatMoneyIn, isDollars } from "../../../format/money";
import { readPart } from "./part";

type Props = { mode: Mode; payment: PaymentView };

export function RefundPayment({ mode, payment }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      {payment.refundable_micros > 0 && (
        <Button small onClick={() => setAsking(true)}>
          Refund
        </Button>
      )}
      {asking && <RefundDialog mode={mode} payment={payment} onClose={() => setAsking(false)} />}
    </>
  );
}

function RefundDialog({ mode, payment, onClose }: Props & { onClose: () => void }) {
  const { id, buyer, currency } = payment;
  const refund = useCommand("payment_refund", "money");
  // The refund itself lowers this before the dialog closes.
  const [left] = useState(payment.refundable_micros);
  const [text, setText] = useState("");
  const whole = text.trim() === "";
  const { micros, problem } = whole ? { micros: left, problem: undefined } : readPart(text, left);
  const action = micros === undefined ? "Refund" : `Refund ${formatMoneyIn(currency, micros)}`;

  function send() {
    if (micros === undefined) return;
    refund.mutate({ mode, id, amount: whole ? null : formatMoney(micros) }, { onSuccess: onClose });
  }

  return (
    <Confirm
      destructive
      title={`${action} to ${shortenId(buyer)}?`}
      description="The money goes back the way it came, and the credit is taken back. Credit that is already spent becomes a debt, which blocks the buyer's paid calls. This cannot be undone."
      action={action}
      disabled={micros === undefined}
      command={refund}
      onConfirm={send}
      onClose={onClose}
    >
      {isDollars(currency) && (
        <Field label="Amount" hint={`Empty means all that is left, ${formatMoney(left)}.`} problem={problem}>
          {(control) => <TextInput {...control} placeholder={formatMoney(left)} value={text} onText={setText} />}
        </Field>
      )}
    </Confirm>
  );
}
