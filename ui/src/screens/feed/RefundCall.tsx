import { useState } from "react";
import type { CallStory, Mode } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { shortenId } from "../../format/id";
import { formatMoney } from "../../format/money";
import { isRefunded } from "./call";

type Props = { mode: Mode; story: CallStory; onRefunded: () => void };

/** Shows only for a call that has a charge to give back. */
export function RefundCall({ mode, story, onRefunded }: Props) {
  const { outcome, call_id, amount_micros, buyer } = story.row;
  const refund = useCommand("call_refund");
  const [asking, setAsking] = useState(false);
  if (isRefunded(story.row) || refund.isSuccess || outcome !== "paid" || call_id === null || !amount_micros)
    return null;
  const amount = formatMoney(amount_micros);

  function close() {
    setAsking(false);
    refund.reset();
  }

  return (
    <>
      <Button small onClick={() => setAsking(true)}>
        Refund this call
      </Button>
      {asking && (
        <Confirm
          title={`Refund ${amount} to ${buyer === null ? "the buyer" : shortenId(buyer)}?`}
          description="The charge goes back to their balance as credit, not to a card or a wallet. This cannot be undone."
          action={`Refund ${amount}`}
          command={refund}
          onConfirm={() => refund.mutate({ mode, call_id }, { onSuccess: onRefunded })}
          onClose={close}
        />
      )}
    </>
  );
}
