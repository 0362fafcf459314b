import { useState } from "react";
import type { Mode, PaymentView, RefundPart } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Choice, Question } from "../../../components/Choice";
import { Confirm } from "../../../components/Confirm";
import { Field, TextInput } from "../../../components/Field";
import { shortenId } from "../../../format/id";
import { formatMoney } from "../../../format/money";

type Props = { mode: Mode; payment: PaymentView };

/** Which of the two amounts is picked, or else what has been typed. */
type Wanted = "unspent" | "all" | { typed: string };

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

/** `micros` is undefined while there is nothing to refund. */
function useAmount(wanted: Wanted, payment: PaymentView): { micros?: number; problem?: string } {
  const isTyped = typeof wanted === "object";
  const typed = useRead("amount_read", { text: isTyped ? wanted.typed : "" }, { enabled: isTyped, retry: false });
  const most = payment.refundable_micros;
  if (!isTyped) {
    const micros = wanted === "all" ? most : payment.unspent_micros;
    return micros > 0 ? { micros } : {};
  }
  if (typed.data === undefined) return { problem: typed.error?.message };
  if (typed.data === 0) return { problem: "Type an amount above zero." };
  if (typed.data > most) return { problem: `Only ${formatMoney(most)} is left to refund.` };
  return { micros: typed.data };
}

function RefundDialog({ mode, payment: current, onClose }: Props & { onClose: () => void }) {
  const refund = useCommand("payment_refund");
  const [wanted, setWanted] = useState<Wanted>("unspent");
  // The refund itself lowers the figures, before the dialog closes or is tried again.
  const [whenSent, setWhenSent] = useState<PaymentView>();
  const payment = whenSent ?? current;
  const { id, buyer, refundable_micros: all, unspent_micros: unspent } = payment;
  const { micros, problem } = useAmount(wanted, payment);
  const action = micros === undefined ? "Refund" : `Refund ${formatMoney(micros)}`;
  const isTypedTooMuch = typeof wanted === "object" && micros !== undefined && micros > unspent;

  function want(next: Wanted) {
    setWanted(next);
    setWhenSent(undefined);
  }

  function send() {
    if (micros === undefined) return;
    const part: RefundPart = typeof wanted === "object" ? { amount: formatMoney(micros) } : wanted;
    setWhenSent(payment);
    refund.mutate({ mode, id, part }, { onSuccess: onClose });
  }

  return (
    <Confirm
      large
      destructive
      title={`${action} to ${shortenId(buyer)}?`}
      description="The money goes back the way it came, and the credit is taken back. This cannot be undone."
      action={action}
      disabled={micros === undefined}
      command={refund}
      onConfirm={send}
      onClose={onClose}
    >
      <Question text="How much?">
        <Choice
          group="refund"
          title={`What is unspent, ${formatMoney(unspent)}`}
          checked={wanted === "unspent"}
          onPick={() => want("unspent")}
        >
          {unspent > 0 ? "The buyer will owe nothing for it." : "Nothing is unspent."}
        </Choice>
        {(all > unspent || wanted === "all") && (
          <Choice
            group="refund"
            title={`All that is left, ${formatMoney(all)}`}
            checked={wanted === "all"}
            onPick={() => want("all")}
          >
            What was spent comes out of the buyer's other credit, or becomes a debt that blocks paid calls.
          </Choice>
        )}
      </Question>
      <Field
        label="Amount of your own"
        hint={
          isTypedTooMuch
            ? "This is more than is unspent, so it can leave the buyer in debt."
            : `Up to ${formatMoney(all)}.`
        }
        problem={problem}
      >
        {(control) => (
          <TextInput
            {...control}
            inputMode="decimal"
            value={typeof wanted === "object" ? wanted.typed : ""}
            onText={(typed) => want(typed === "" ? "unspent" : { typed })}
          />
        )}
      </Field>
    </Confirm>
  );
}
