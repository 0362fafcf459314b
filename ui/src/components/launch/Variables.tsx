import { X } from "lucide-react";
import { IconButton } from "../Button";
import { TextInput } from "../Field";
import { Row } from "../Layout";
import type { Variable } from "./useLaunch";

type Props = { variables: Variable[]; onChange: (variables: Variable[]) => void };

export function Variables({ variables, onChange }: Props) {
  return variables.map((variable) => {
    const { key, name, value } = variable;
    const isStored = value === null;
    const edit = (change: Partial<Variable>) =>
      onChange(variables.map((other) => (other === variable ? { ...variable, ...change } : other)));
    return (
      <Row key={key}>
        <TextInput
          mono
          aria-label="Variable name"
          placeholder="NAME"
          autoFocus={name === ""}
          readOnly={isStored}
          value={name}
          onText={(name) => edit({ name })}
        />
        <TextInput
          mono
          type="password"
          aria-label={`Value of ${name || "the variable"}`}
          placeholder={isStored ? "Stored; type to replace" : "Value"}
          value={value ?? ""}
          onText={(value) => edit({ value })}
        />
        <IconButton
          small
          icon={X}
          label={`Remove ${name || "the variable"}`}
          onClick={() => onChange(variables.filter((other) => other !== variable))}
        />
      </Row>
    );
  });
}
