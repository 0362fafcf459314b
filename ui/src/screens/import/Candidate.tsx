import { Check, Pencil } from "lucide-react";
import { useState } from "react";
import type { ApiError, ImportCandidate, ImportVariable } from "../../api/generated";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { CodeArea, Field, TextInput } from "../../components/Field";
import { blankValue, type Value } from "../../components/launch/draft";
import { EnvFile } from "../../components/launch/EnvFile";
import { isolationsFor } from "../../components/launch/isolations";
import { Extra } from "../../components/launch/LaunchFields";
import { Values } from "../../components/launch/Values";
import { ErrorNotice } from "../../components/Notice";
import { TextField } from "../../components/TextField";
import { plural } from "../../format/count";
import styles from "./Import.module.css";
import { type Choice, withVariables } from "./useChoices";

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

function placeholderOf({ required, may_stay_unset }: ImportVariable): string {
  if (required) return "Needs a value";
  return may_stay_unset ? "Leave empty to leave it unset" : "Leave empty for its default";
}

/** False once the owner has removed the row for a value that the entry states. */
function isKept(name: string, stated: string[], rows: Value[]): boolean {
  return !stated.includes(name) || rows.some((row) => row.name === name);
}

function Needs({ candidate, choice, onEdit }: Pick<Props, "candidate" | "choice" | "onEdit">) {
  const { env_names, header_names, stated_env, stated_headers, variables, notes } = candidate;
  const [isEditingLine, setEditingLine] = useState(false);
  const isRemote = candidate.command === null;
  const isAsked = (name: string) => variables.some((variable) => variable.name === name);
  const facts = {
    Folder: !isEditingLine && choice.folder,
    "Listens at": choice.localUrl,
    Isolation: isolationsFor(isRemote).find(({ value }) => value === choice.isolation)?.label,
    Variables: env_names
      .filter(
        (name) =>
          !isAsked(name) &&
          isKept(
            name,
            stated_env.map((it) => it.name),
            choice.variables,
          ),
      )
      .join(", "),
    Headers: header_names.filter((name) => isKept(name, stated_headers, choice.headers)).join(", "),
  };

  function load(file: Record<string, string>): string {
    onEdit(withVariables(candidate, choice, file));
    const leftOut = Object.keys(file).filter((name) => isRemote && !isAsked(name));
    const took = `Took ${plural(Object.keys(file).length - leftOut.length, "variable")} from the file.`;
    return leftOut.length > 0 ? `${took} A remote server has no use for ${leftOut.join(", ")}.` : took;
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
      {isEditingLine && (
        <CodeArea
          autoFocus
          aria-label={`What ${candidate.name} runs`}
          rows={3}
          value={choice.line}
          onText={(line) => onEdit({ line })}
        />
      )}
      {isEditingLine && !isRemote && (
        <TextField
          mono
          label="Working folder"
          placeholder="Your home folder"
          value={choice.folder ?? ""}
          onText={(folder) => onEdit({ folder })}
        />
      )}
      {variables.map((variable) => (
        <Field key={variable.name} label={<code>{variable.name}</code>} hint={variable.description}>
          {(control) => (
            <TextInput
              {...control}
              mono
              type={variable.secret ? "password" : "text"}
              placeholder={placeholderOf(variable)}
              value={choice.values[variable.name] ?? ""}
              onText={(value) => onEdit({ values: { ...choice.values, [variable.name]: value } })}
            />
          )}
        </Field>
      ))}
      {!isRemote && <Values noun="Variable" rows={choice.variables} onChange={(variables) => onEdit({ variables })} />}
      <Values noun="Header" rows={choice.headers} onChange={(headers) => onEdit({ headers })} />
      <div className={styles.extras}>
        {isRemote ? (
          <Extra onClick={() => onEdit({ headers: [...choice.headers, blankValue()] })}>Header</Extra>
        ) : (
          <Extra onClick={() => onEdit({ variables: [...choice.variables, blankValue()] })}>Variable</Extra>
        )}
        {!isEditingLine && (
          <Button variant="quiet" small icon={Pencil} onClick={() => setEditingLine(true)}>
            {isRemote ? "Edit the URL" : "Edit the command"}
          </Button>
        )}
        {(!isRemote || variables.length > 0) && <EnvFile label="Load a .env file" onLoad={load} />}
      </div>
    </>
  );
}
