import { useState } from "react";
import type { SellerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Form } from "../../../components/Layout";
import { SaveRow } from "../../../components/SaveRow";
import { formatMoney } from "../../../format/money";
import { FieldRow } from "../RailCard";
import { splitAmounts } from "./amounts";

/** As a person would type it. */
export function contactOf({ contact_url }: SellerView): string {
  return contact_url?.replace(/^mailto:/, "") ?? "";
}

export function SellerForm({ saved, onClose }: { saved: SellerView; onClose: () => void }) {
  const set = useCommand("seller_set");
  const shown = {
    name: saved.name ?? "",
    tagline: saved.tagline ?? "",
    contact: contactOf(saved),
    terms: saved.terms_url ?? "",
    amounts: saved.amounts_micros.map(formatMoney).join("  "),
  };
  // Only these are sent, so that the form undoes no change that was made elsewhere.
  const [typed, setTyped] = useState<Partial<typeof shown>>({});
  const amounts = typed.amounts === undefined ? undefined : splitAmounts(typed.amounts);

  function field(name: keyof typeof shown, label: string, hint: string) {
    return (
      <Field label={label} hint={hint}>
        {(control) => (
          <TextInput
            {...control}
            autoFocus={name === "name"}
            value={typed[name] ?? shown[name]}
            onText={(text) => setTyped({ ...typed, [name]: text })}
          />
        )}
      </Field>
    );
  }

  return (
    <Form onSubmit={() => set.mutate({ ...typed, amounts }, { onSuccess: onClose })}>
      <FieldRow>
        {field("name", "Name", "Who buyers are paying.")}
        {field("tagline", "Tagline", "One line about what you sell.")}
        {field("contact", "Contact", "An email address or a web address.")}
        {field("terms", "Terms", "The web address of your terms and refund policy.")}
        {field("amounts", "Credit on offer", "Up to five amounts in dollars, with spaces between.")}
      </FieldRow>
      <SaveRow command={set} changed>
        <Button onClick={onClose}>Cancel</Button>
      </SaveRow>
    </Form>
  );
}
