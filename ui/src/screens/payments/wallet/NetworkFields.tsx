import { Field, Select, TextInput } from "../../../components/Field";
import { FieldRow } from "../RailCard";
import { type DraftProps, OTHER } from "./draft";
import { KeyField } from "./KeyField";

export function NetworkFields({ draft, options, saved, onChange }: DraftProps) {
  const networks = options.networks.map(({ id, name }) => ({ value: id, label: name }));
  const facilitators = [
    ...options.facilitators.map(({ url, name }) => ({ value: url, label: name })),
    { value: OTHER, label: "Another URL" },
  ];
  return (
    <>
      <FieldRow>
        <Field label="Network" hint="Where the USDC arrives.">
          {(control) => (
            <Select {...control} options={networks} value={draft.network} onPick={(network) => onChange({ network })} />
          )}
        </Field>
        <Field label="Facilitator" hint="Puts payments on the chain, and never holds them.">
          {(control) => (
            <Select
              {...control}
              options={facilitators}
              value={draft.preset}
              onPick={(preset) => onChange({ preset })}
            />
          )}
        </Field>
      </FieldRow>
      {draft.preset === OTHER && (
        <Field label="Facilitator's URL">
          {(control) => (
            <TextInput
              {...control}
              mono
              placeholder="https://facilitator.example.com"
              value={draft.otherUrl}
              onText={(otherUrl) => onChange({ otherUrl })}
            />
          )}
        </Field>
      )}
      <KeyField draft={draft} options={options} saved={saved} onChange={onChange} />
    </>
  );
}
