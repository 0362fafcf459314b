import type { FormField } from "../../../api/generated";
import { CodeArea, Field, Select, TextInput } from "../../../components/Field";

type Props = { argument: FormField; text: string; problem: string | undefined; onText: (text: string) => void };

export function ArgumentField({ argument, text, problem, onText }: Props) {
  const { name, description, required, kind, choices } = argument;
  const label = (
    <>
      <code>{name}</code> {!required && <small>optional</small>}
    </>
  );
  return (
    <Field label={label} hint={description} problem={problem}>
      {(control) => {
        if (kind === "choice") {
          const options = required && text !== "" ? choices : [{ value: "", label: "Not set" }, ...choices];
          return <Select {...control} options={options} value={text} onPick={onText} />;
        }
        if (kind === "json") return <CodeArea {...control} rows={2} placeholder="JSON" value={text} onText={onText} />;
        return (
          <TextInput {...control} inputMode={kind === "string" ? "text" : "decimal"} value={text} onText={onText} />
        );
      }}
    </Field>
  );
}
