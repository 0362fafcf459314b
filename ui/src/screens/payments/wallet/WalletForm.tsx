import { Check } from "lucide-react";
import { useState } from "react";
import type { Mode, WalletOptions, WalletView } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Form, Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { Switch } from "../../../components/Switch";
import { type Draft, draftOf, inputOf } from "./draft";
import { NetworkFields } from "./NetworkFields";
import { NodeField } from "./NodeField";
import styles from "./WalletForm.module.css";

const BAZAAR = "List my published tools in the bazaar";

type Props = { mode: Mode; options: WalletOptions; saved: WalletView | undefined; onClose: () => void };

export function WalletForm({ mode, options, saved, onClose }: Props) {
  const add = useCommand("rail_add_wallet");
  const [typed, setTyped] = useState<Partial<Draft>>({});
  // What was not typed follows the saved rail, so that saving puts back no address that was changed elsewhere.
  const draft = { ...draftOf(saved, options), ...typed };
  const { address } = draft;
  const check = useRead("address_check", { address }, { enabled: address.trim() !== "", gcTime: 0 });
  const input = inputOf(mode, draft, options);

  function onChange(change: Partial<Draft>) {
    add.reset();
    setTyped({ ...typed, ...change });
  }

  const valid = (
    <span className={styles.valid}>
      <Check /> Payments will go to <code>{check.data}</code>
    </span>
  );
  const shared = { draft, options, saved, onChange };

  return (
    <Form onSubmit={() => add.mutate(input, { onSuccess: onClose })}>
      <fieldset className={styles.fields} disabled={add.isPending}>
        <Field
          label="Receiving address"
          hint={check.data ? valid : "Your wallet's public address is all it takes. Tollbar never needs a private key."}
          problem={check.error?.message}
        >
          {(control) => (
            <TextInput
              {...control}
              autoFocus
              mono
              placeholder="0x…"
              value={address}
              onText={(address) => onChange({ address })}
            />
          )}
        </Field>
        <NetworkFields {...shared} />
        <div className={styles.bazaar}>
          <Switch label={BAZAAR} on={draft.bazaar} onToggle={(bazaar) => onChange({ bazaar })} />
          <span>{BAZAAR}</span>
          <small>Lets facilitators show them, with their prices, in the public directories that agents search.</small>
        </div>
        <NodeField {...shared} />
      </fieldset>
      <ErrorNotice error={add.error} />
      <Row>
        <Button type="submit" variant="primary" disabled={!check.data || !input.facilitator} busy={add.isPending}>
          {saved ? "Save" : "Accept wallet payments"}
        </Button>
        {!add.isPending && <Button onClick={onClose}>Cancel</Button>}
        <small role="status">{add.isPending && "Checking the facilitator and the network…"}</small>
      </Row>
    </Form>
  );
}
