import { keepPreviousData } from "@tanstack/react-query";
import { Eye, Lock, X } from "lucide-react";
import type { ReactNode } from "react";
import { useRead } from "../../api/hooks";
import { Button, IconButton } from "../Button";
import { TextInput } from "../Field";
import { Row } from "../Layout";
import { isTypedOver, type Value } from "./draft";
import styles from "./Launch.module.css";

type Noun = "Variable" | "Header";

type Props = {
  noun: Noun;
  /** The saved server that they belong to. */
  server?: string;
  rows: Value[];
  onChange: (rows: Value[]) => void;
};

type RowProps = { row: Value; onEdit: (change: Partial<Value>) => void; onRemove: () => void };

const EXAMPLE_NAMES = { Variable: "NAME", Header: "Authorization" };
const SECRET = { icon: Lock, label: "Secret", title: "Never shown, and masked for buyers. Click to make it plain." };
const PLAIN = { icon: Eye, label: "Plain", title: "Shown to you, and never masked. Click to make it secret." };

/** A server's variables or its headers, a row for each. */
export function Values({ noun, server, rows, onChange }: Props) {
  return rows.map((row) => {
    const props: RowProps = {
      row,
      onEdit: (change) => onChange(rows.map((other) => (other === row ? { ...row, ...change } : other))),
      onRemove: () => onChange(rows.filter((other) => other !== row)),
    };
    return noun === "Variable" ? (
      <VariableRow key={row.key} server={server} {...props} />
    ) : (
      <ValueRow key={row.key} noun={noun} isSecret {...props} />
    );
  });
}

function VariableRow({ server, ...props }: RowProps & { server?: string }) {
  const { row, onEdit } = props;
  const { name, value, stored, secret } = row;
  // An empty field is judged by its name, so that a secret is hidden from its first character.
  const byDefault = useRead(
    "variable_is_secret",
    { server: server ?? null, name, value: value || "x" },
    { enabled: secret === undefined && isTypedOver(row), placeholderData: keepPreviousData, gcTime: 0 },
  );
  const unchosen = stored && (stored.secret || !isTypedOver(row)) ? stored.secret : byDefault.data;
  const isSecret = secret ?? unchosen ?? stored?.secret ?? true;
  const { label, ...look } = isSecret ? SECRET : PLAIN;
  return (
    <ValueRow noun="Variable" isSecret={isSecret} {...props}>
      <Button
        small
        variant="quiet"
        className={styles.secrecy}
        aria-label={`${name || "The variable"} is ${label.toLowerCase()}`}
        onClick={() => onEdit({ secret: !isSecret })}
        {...look}
      >
        {label}
      </Button>
    </ValueRow>
  );
}

type ValueRowProps = RowProps & { noun: Noun; isSecret: boolean; children?: ReactNode };

function ValueRow({ noun, row: { name, value, stored }, isSecret, onEdit, onRemove, children }: ValueRowProps) {
  const spoken = name || `the ${noun.toLowerCase()}`;
  return (
    <Row className={styles.value}>
      <TextInput
        mono
        aria-label={`${noun} name`}
        placeholder={EXAMPLE_NAMES[noun]}
        autoFocus={name === ""}
        readOnly={stored !== undefined}
        value={name}
        onText={(name) => onEdit({ name })}
      />
      <TextInput
        mono
        type={isSecret ? "password" : "text"}
        aria-label={`Value of ${spoken}`}
        placeholder={stored?.secret ? "Stored; type to replace" : "Value"}
        value={value}
        onText={(value) => onEdit({ value })}
      />
      {children}
      <IconButton small icon={X} label={`Remove ${spoken}`} onClick={onRemove} />
    </Row>
  );
}
