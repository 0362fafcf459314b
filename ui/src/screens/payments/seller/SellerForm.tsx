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
  const [draft, setDraft] = useState({
    name: saved.name ?? "",
    tagline: saved.tagline ?? "",
    contact: contactOf(saved),
    terms: saved.terms_url ?? "",
    amounts: saved.amounts_micros.map(formatMoney).join("  "),
  });

  function field(name: keyof typeof draft, label: string, hint: string) {
    return (
      <Field label={label} hint={hint}>
        {(control) => (
          <TextInput
            {...control}
            autoFocus={name === "name"}
            value={draft[name]}
            onText={(text) => setDraft({ ...draft, [name]: text })}
          />
        )}
      </Field>
    );
  }

  return (
    <Form onSubmit={() => set.mutate({ ...draft, amounts: splitAmounts(draft.amounts) }, { onSuccess: onClose })}>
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
