import { useState } from "react";
import type { FieldView, KindView, Mode, ProviderView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Advanced } from "../../../components/Advanced";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Form } from "../../../components/Layout";
import { SaveRow } from "../../../components/SaveRow";
import { FieldRow } from "../RailCard";

type Props = { mode: Mode; kind: KindView; saved: ProviderView | undefined; onClose: () => void };

function firstValues(kind: KindView, saved: ProviderView | undefined): Record<string, string> {
  const kept = kind.fields.filter((field) => !field.starts_empty);
  const shown = (name: string) => saved?.fields.find((value) => value.name === name)?.shown ?? "";
  return Object.fromEntries(kept.map(({ name }) => [name, shown(name)]));
}

export function ProviderForm({ mode, kind, saved, onClose }: Props) {
  const add = useCommand("rail_add");
  const [values, setValues] = useState(() => firstValues(kind, saved));
  const required = kind.fields.filter((field) => !field.is_optional);
  const optional = kind.fields.filter((field) => field.is_optional);
  const isComplete = required.every(({ name }) => (values[name] ?? "").trim() !== "");
  const isStored = ({ name }: FieldView) => saved?.fields.some((value) => value.name === name && value.is_stored);

  // A stored secret is lost unless it is pasted again, so its hint has to be seen too.
  const needsToBeSeen = (field: FieldView) => isStored(field) && (field.is_secret || !field.starts_empty);
  const refused = add.error?.field?.name === "rail_setting" ? add.error.field.setting : undefined;

  function input(field: FieldView) {
    return (
      <Field key={field.name} label={field.label} hint={isStored(field) ? field.hint_when_stored : field.hint}>
        {(control) => (
          <TextInput
            {...control}
            aria-invalid={field.name === refused}
            autoFocus={field === required[0]}
            mono
            type={field.is_secret ? "password" : undefined}
            placeholder={field.placeholder}
            value={values[field.name] ?? ""}
            onText={(text) => setValues((before) => ({ ...before, [field.name]: text }))}
          />
        )}
      </Field>
    );
  }

  return (
    <Form onSubmit={() => add.mutate({ mode, kind: kind.kind, values }, { onSuccess: onClose })}>
      {required.length > 1 ? <FieldRow>{required.map(input)}</FieldRow> : required.map(input)}
      {optional.length > 0 && (
        <Advanced startOpen={optional.some(needsToBeSeen)}>
          <FieldRow>{optional.map(input)}</FieldRow>
        </Advanced>
      )}
      <SaveRow
        command={add}
        changed={isComplete}
        label={kind.can_be_asked && !saved ? `Connect ${kind.brand}` : "Save"}
      >
        {!add.isPending && <Button onClick={onClose}>Cancel</Button>}
      </SaveRow>
    </Form>
  );
}
