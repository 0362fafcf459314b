import { Check } from "lucide-react";
import type { ApiError, ImportCandidate } from "../../api/generated";
import { Badge } from "../../components/Badge";
import { Field, TextInput } from "../../components/Field";
import { EnvFile } from "../../components/launch/EnvFile";
import { ErrorNotice } from "../../components/Notice";
import { plural } from "../../format/count";
import styles from "./Import.module.css";
import type { Choice } from "./useChoices";

type Props = {
  candidate: ImportCandidate;
  choice: Choice;
  saved: boolean;
  failure: ApiError | null;
  onEdit: (change: Partial<Choice>) => void;
};

/** One server that could be imported: what it would run, and what it still needs. */
export function Candidate({ candidate, choice, saved, failure, onEdit }: Props) {
  const { name, command_line, url, skip_reason } = candidate;
  const isOpen = choice.ticked && !saved;
  return (
    <li className={styles.candidate} aria-label={name}>
      <input
        type="checkbox"
        aria-label={`Import ${name}`}
        checked={choice.ticked}
        disabled={saved}
        onChange={() => onEdit({ ticked: !choice.ticked })}
      />
      <div className={styles.naming}>
        <TextInput
          mono
          aria-label={`Name for ${name}`}
          readOnly={!isOpen}
          value={choice.name}
          onText={(name) => onEdit({ name })}
        />
        {saved ? (
          <Badge tone="success" icon={Check}>
            Imported
          </Badge>
        ) : (
          <small>{skip_reason}</small>
        )}
      </div>
      <div className={styles.details}>
        <code>{command_line ?? url}</code>
        {isOpen && <Needs candidate={candidate} choice={choice} onEdit={onEdit} />}
        {isOpen && <ErrorNotice error={failure} />}
      </div>
    </li>
  );
}

function Needs({ candidate, choice, onEdit }: Pick<Props, "candidate" | "choice" | "onEdit">) {
  const { command, cwd, env_names, header_names, variables, notes } = candidate;
  const isAsked = (name: string) => variables.some((variable) => variable.name === name);
  const facts = {
    Folder: cwd,
    Variables: [...new Set([...env_names, ...Object.keys(choice.env)])].filter((name) => !isAsked(name)).join(", "),
    Headers: header_names.join(", "),
  };

  function load(file: Record<string, string>): string {
    const asked = Object.entries(file).filter(([name]) => isAsked(name));
    // A remote server has no variables of its own.
    const others = command === null ? [] : Object.entries(file).filter(([name]) => !isAsked(name));
    onEdit({ values: { ...choice.values, ...Object.fromEntries(asked) }, env: Object.fromEntries(others) });
    return `Took ${plural(asked.length + others.length, "variable")} from the file.`;
  }

  return (
    <>
      {Object.entries(facts)
        .filter(([, text]) => text)
        .map(([label, text]) => (
          <small key={label}>
            {label}: <code>{text}</code>
          </small>
        ))}
      {notes.map((note) => (
        <small key={note}>{note}</small>
      ))}
      {variables.map(({ name, description, required }) => (
        <Field key={name} label={<code>{name}</code>} hint={description}>
          {(control) => (
            <TextInput
              {...control}
              mono
              type="password"
              placeholder={required ? "Needs a value" : "Leave empty for its default"}
              value={choice.values[name] ?? ""}
              onText={(value) => onEdit({ values: { ...choice.values, [name]: value } })}
            />
          )}
        </Field>
      ))}
      {(command !== null || variables.length > 0) && (
        <div className={styles.envFile}>
          <EnvFile label="Load a .env file" onLoad={load} />
        </div>
      )}
    </>
  );
}
