import { type ComponentProps, useState } from "react";
import { Field, TextInput } from "./Field";
import { Form } from "./Layout";
import { SaveRow } from "./SaveRow";

export const LAST_PORT = 65_535;
export const DAY_SECONDS = 86_400;

/** Why `text` is not a whole number from `least` to `most`, if it is not. */
export function wholeNumberProblem(text: string, most: number, least = 1): string | undefined {
  const fits = /^\d+$/.test(text.trim()) && Number(text) >= least && Number(text) <= most;
  return fits ? undefined : `Type a whole number from ${least} to ${most}.`;
}

type FieldProps = { label: string; most: number; text: string; onText: (text: string) => void };

export function NumberField({ label, most, text, onText }: FieldProps) {
  return (
    <Field label={label} problem={wholeNumberProblem(text, most)}>
      {(control) => <TextInput {...control} inputMode="numeric" style={{ width: 110 }} value={text} onText={onText} />}
    </Field>
  );
}

type Props = {
  label: string;
  saved: number;
  most: number;
  /** Lets the saved number be sent again, to retry it. */
  retryable?: boolean;
  command: ComponentProps<typeof SaveRow>["command"];
  onSave: (value: number, then: { onSuccess: () => void }) => void;
};

/** A setting that is one whole number. Until it is typed in, it follows changes made elsewhere. */
export function NumberForm({ label, saved, most, retryable, command, onSave }: Props) {
  const [draft, setDraft] = useState<string>();
  const text = draft ?? String(saved);
  const problem = wholeNumberProblem(text, most);
  return (
    <Form onSubmit={() => onSave(Number(text), { onSuccess: () => setDraft(undefined) })}>
      <NumberField label={label} most={most} text={text} onText={setDraft} />
      <SaveRow command={command} changed={!problem && (retryable || Number(text) !== saved)} />
    </Form>
  );
}
