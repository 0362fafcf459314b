import { X } from "lucide-react";
import { IconButton } from "../Button";
import { TextInput } from "../Field";
import { Row } from "../Layout";
import type { Secret } from "./draft";

type Props = { noun: "Variable" | "Header"; secrets: Secret[]; onChange: (secrets: Secret[]) => void };

const EXAMPLE_NAMES = { Variable: "NAME", Header: "Authorization" };

export function Secrets({ noun, secrets, onChange }: Props) {
  return secrets.map((secret) => {
    const { key, name, value, isStored } = secret;
    const spoken = name || `the ${noun.toLowerCase()}`;
    const edit = (change: Partial<Secret>) =>
      onChange(secrets.map((other) => (other === secret ? { ...secret, ...change } : other)));
    return (
      <Row key={key}>
        <TextInput
          mono
          aria-label={`${noun} name`}
          placeholder={EXAMPLE_NAMES[noun]}
          autoFocus={name === ""}
          readOnly={isStored}
          value={name}
          onText={(name) => edit({ name })}
        />
        <TextInput
          mono
          type="password"
          aria-label={`Value of ${spoken}`}
          placeholder={isStored ? "Stored; type to replace" : "Value"}
          value={value}
          onText={(value) => edit({ value })}
        />
        <IconButton
          small
          icon={X}
          label={`Remove ${spoken}`}
          onClick={() => onChange(secrets.filter((other) => other !== secret))}
        />
      </Row>
    );
  });
}
