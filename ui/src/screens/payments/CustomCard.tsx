import { Webhook } from "lucide-react";
import { useState } from "react";
import type { Mode, RailView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Field, TextInput } from "../../components/Field";
import { Form } from "../../components/Layout";
import { SaveRow } from "../../components/SaveRow";
import { Facts, FieldRow, RailCard } from "./RailCard";

type Props = { mode: Mode; custom: Extract<RailView, { rail: "custom" }> | undefined };

export function CustomCard({ mode, custom }: Props) {
  const [editing, setEditing] = useState(false);
  return (
    <RailCard
      icon={Webhook}
      title="Your own checkout"
      about="People buy credit on your page, and your provider reports each payment with a signed webhook."
      on={custom !== undefined}
      actions={!editing && <Button onClick={() => setEditing(true)}>{custom ? "Edit" : "Set up"}</Button>}
    >
      {editing && <CustomForm mode={mode} custom={custom} onClose={() => setEditing(false)} />}
      {!editing && custom && (
        <Facts
          facts={[
            { label: "Webhook URL for your provider", value: custom.webhook_url, code: true, copyable: true },
            { label: "Checkout URL", value: custom.checkout_url, code: true },
          ]}
        />
      )}
    </RailCard>
  );
}

function CustomForm({ mode, custom, onClose }: Props & { onClose: () => void }) {
  const add = useCommand("rail_add_custom");
  const [url, setUrl] = useState(custom?.checkout_url ?? "");
  const [secret, setSecret] = useState("");
  return (
    <Form onSubmit={() => add.mutate({ mode, checkout_url: url, secret: secret.trim() }, { onSuccess: onClose })}>
      <FieldRow>
        <Field label="Checkout URL" hint="Buyers arrive there with a reference and an amount.">
          {(control) => (
            <TextInput
              {...control}
              autoFocus
              mono
              placeholder="https://pay.example.com/checkout"
              value={url}
              onText={setUrl}
            />
          )}
        </Field>
        <Field
          label="Webhook secret"
          hint={
            custom ? "Paste it again: Tollbar never shows a stored secret." : "From your provider's webhook settings."
          }
        >
          {(control) => (
            <TextInput {...control} mono type="password" placeholder="whsec_…" value={secret} onText={setSecret} />
          )}
        </Field>
      </FieldRow>
      <SaveRow command={add} changed={url.trim() !== "" && secret.trim() !== ""}>
        <Button onClick={onClose}>Cancel</Button>
      </SaveRow>
    </Form>
  );
}
