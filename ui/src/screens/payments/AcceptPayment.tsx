import { useState } from "react";
import type { Mode, PaymentView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Field, TextInput } from "../../components/Field";
import { shortenId } from "../../format/id";
import { formatMoney, formatMoneyIn, isDollars } from "../../format/money";

export function AcceptPayment({ mode, payment }: { mode: Mode; payment: PaymentView }) {
  const { id, buyer, currency, collected_micros } = payment;
  const accept = useCommand("payment_accept");
  const [amount, setAmount] = useState<string>();

  function close() {
    setAmount(undefined);
    accept.reset();
  }

  return (
    <>
      <Button
        small
        onClick={() => setAmount(isDollars(currency) ? formatMoney(collected_micros).replaceAll(",", "") : "")}
      >
        Accept
      </Button>
      {amount !== undefined && (
        <Confirm
          title={`Accept this payment from ${shortenId(buyer)}?`}
          description={`${formatMoneyIn(currency, collected_micros)} was collected. The buyer can spend the credit at once, and this cannot be undone.`}
          action="Credit the buyer"
          command={accept}
          onConfirm={() => accept.mutate({ mode, id, amount }, { onSuccess: close })}
          onClose={close}
        >
          <Field label="Credit to give" hint="What the payment is worth in US dollars.">
            {(control) => <TextInput {...control} value={amount} onText={setAmount} />}
          </Field>
        </Confirm>
      )}
    </>
  );
}
