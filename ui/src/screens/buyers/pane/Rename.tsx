import { useState } from "react";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { TextField } from "../../../components/TextField";
import type { DialogProps } from "../buyer";

export function Rename({ mode, buyer, onClose }: DialogProps) {
  const set = useCommand("buyer_set");
  const [label, setLabel] = useState(buyer.label ?? "");
  return (
    <Confirm
      title="Rename this buyer"
      description="Their keys, balance and history stay as they are."
      action="Save"
      command={set}
      onConfirm={() => set.mutate({ mode, buyer: buyer.id, changes: { label: label.trim() } }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField label="Name" hint="Without one, lists show their id." value={label} onText={setLabel} />
    </Confirm>
  );
}
