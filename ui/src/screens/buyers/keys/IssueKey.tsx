import { useState } from "react";
import type { Mode } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { TextField } from "../../../components/TextField";
import { DiscountField } from "../DiscountField";
import { discountText, draftOf } from "../discount";
import styles from "./Keys.module.css";
import { NewKey, unlessPending } from "./NewKey";
import { ServerPicker } from "./ServerPicker";

type Props = {
  mode: Mode;
  /** Ticked from the start. */
  server?: string;
  onIssued?: (buyer: string) => void;
  onClose: () => void;
};

/** Makes a new buyer with a first key, and shows that key. */
export function IssueKey({ mode, server, onIssued, onClose }: Props) {
  const create = useCommand("key_create");
  const [name, setName] = useState("");
  const [credit, setCredit] = useState("");
  const [discountDraft, setDiscountDraft] = useState(draftOf(0));
  const [servers, setServers] = useState(server ? [server] : []);
  const label = name.trim();
  const discount = discountText(discountDraft);

  function issue() {
    create.mutate(
      { mode, label, credit: credit.trim() || null, discount: discount || undefined, servers },
      { onSuccess: ({ buyer }) => onIssued?.(buyer) },
    );
  }

  if (create.data) return <NewKey mode={mode} owner={label} issued={create.data} scope={servers} onClose={onClose} />;
  return (
    <Confirm
      large
      title={`Issue a ${mode} key`}
      description="For a new buyer that you let in yourself, such as a teammate or a partner."
      action="Issue key"
      disabled={label === "" || discount === undefined}
      command={create}
      onConfirm={issue}
      onClose={unlessPending(create, onClose)}
    >
      <div className={styles.pair}>
        <TextField label="Name" hint="How they appear in your lists." value={name} onText={setName} />
        <TextField
          label="Credit (optional)"
          hint="Never counted as earned."
          placeholder="$0.00"
          inputMode="decimal"
          value={credit}
          onText={setCredit}
        />
      </div>
      <DiscountField draft={discountDraft} onChange={setDiscountDraft} />
      <ServerPicker mode={mode} ticked={servers} onChange={setServers} />
    </Confirm>
  );
}
