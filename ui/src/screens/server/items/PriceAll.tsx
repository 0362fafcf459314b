import { useState } from "react";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { Field, TextInput } from "../../../components/Field";

export function PriceAll({ server, onClose }: { server: string; onClose: () => void }) {
  const setPrice = useCommand("price_set");
  const [price, setTyped] = useState("");
  return (
    <Confirm
      title={`Price everything on ${server}`}
      description="This replaces every price, and puts hidden items on sale too. Whatever the server adds later still starts out hidden."
      action="Set all prices"
      command={setPrice}
      onConfirm={() => setPrice.mutate({ server, item: null, price }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Field label="Price per call" hint="An amount in US dollars, “free” or “hidden”.">
        {(control) => <TextInput {...control} placeholder="$0.01" value={price} onText={setTyped} />}
      </Field>
    </Confirm>
  );
}
