import { useState } from "react";
import type { Mode, StripeView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Advanced } from "../../../components/Advanced";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Form } from "../../../components/Layout";
import { SaveRow } from "../../../components/SaveRow";
import { FieldRow } from "../RailCard";

type Props = { mode: Mode; saved: StripeView | undefined; onClose: () => void };

export function StripeForm({ mode, saved, onClose }: Props) {
  const add = useCommand("rail_add_stripe");
  const [key, setKey] = useState("");
  const [secret, setSecret] = useState("");
  const [url, setUrl] = useState("");
  const hadSecret = saved?.webhooks === "pasted";
  const input = { mode, key: key.trim(), signing_secret: secret.trim() || null, api_url: url.trim() || null };
  return (
    <Form onSubmit={() => add.mutate(input, { onSuccess: onClose })}>
      <Field label="Secret key" hint={`A secret or restricted ${mode} key, from API keys in Stripe's dashboard.`}>
        {(control) => (
          <TextInput
            {...control}
            autoFocus
            mono
            type="password"
            placeholder={`sk_${mode}_…`}
            value={key}
            onText={setKey}
          />
        )}
      </Field>
      <Advanced startOpen={hadSecret}>
        <FieldRow>
          <Field
            label="Signing secret"
            hint={
              hadSecret
                ? "Paste it again to keep using your own webhook endpoint."
                : "Only for a webhook endpoint that you made yourself."
            }
          >
            {(control) => (
              <TextInput {...control} mono type="password" placeholder="whsec_…" value={secret} onText={setSecret} />
            )}
          </Field>
          <Field label="API address" hint="Your key is sent there. Empty means Stripe itself.">
            {(control) => (
              <TextInput {...control} mono placeholder="https://api.stripe.com" value={url} onText={setUrl} />
            )}
          </Field>
        </FieldRow>
      </Advanced>
      <SaveRow command={add} changed={input.key !== ""} label={saved ? "Save" : "Connect Stripe"}>
        {!add.isPending && <Button onClick={onClose}>Cancel</Button>}
      </SaveRow>
    </Form>
  );
}
