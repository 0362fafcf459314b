import { Ban, Undo2 } from "lucide-react";
import { useState } from "react";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { type BuyerProps, type DialogProps, nameOf } from "../buyer";
import { DialogButton } from "./DialogButton";

const BLOCK = {
  verb: "Block",
  icon: Ban,
  effect:
    "Every call with their keys is refused, and they cannot buy credit. Their balance waits until you unblock them.",
};
const UNBLOCK = { verb: "Unblock", icon: Undo2, effect: "Their keys work again, and they can buy credit." };

export function BlockBuyer({ mode, buyer }: BuyerProps) {
  const { verb, icon } = buyer.blocked ? UNBLOCK : BLOCK;
  return (
    <DialogButton icon={icon} dialog={(close) => <Ask mode={mode} buyer={buyer} onClose={close} />}>
      {verb}
    </DialogButton>
  );
}

function Ask({ mode, buyer, onClose }: DialogProps) {
  const set = useCommand("buyer_set");
  // The buyer changes before the dialog closes, and the question must not turn into its opposite.
  const [blocked] = useState(!buyer.blocked);
  const { verb, effect } = blocked ? BLOCK : UNBLOCK;
  return (
    <Confirm
      destructive={blocked}
      title={`${verb} ${nameOf(buyer)}?`}
      description={effect}
      action={`${verb} buyer`}
      command={set}
      onConfirm={() => set.mutate({ mode, buyer: buyer.id, changes: { blocked } }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
