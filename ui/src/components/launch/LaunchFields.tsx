import { Plus, X } from "lucide-react";
import type { ReactNode, Ref } from "react";
import type { CommandLine } from "../../api/generated";
import { plural } from "../../format/count";
import { Button, IconButton } from "../Button";
import { CodeArea, Field, TextInput } from "../Field";
import { Row } from "../Layout";
import { ErrorNotice } from "../Notice";
import { blankValue, withValues } from "./draft";
import { EnvFile } from "./EnvFile";
import styles from "./Launch.module.css";
import type { Launch } from "./useLaunch";
import { Values } from "./Values";

const USUAL_LOCAL_URL = "http://127.0.0.1:{port}/mcp";

type Props = {
  launch: Launch;
  /** Further `Extra` buttons, and the fields that they reveal. */
  extras?: ReactNode;
  children?: ReactNode;
};

export function LineField({
  launch: { line, isRemote, edit },
  ref,
}: {
  launch: Launch;
  ref?: Ref<HTMLTextAreaElement>;
}) {
  return (
    <CodeArea
      ref={ref}
      aria-label="Command line or URL"
      placeholder="npx -y my-mcp-server"
      rows={isRemote ? 2 : 3}
      value={line}
      onText={(line) => edit({ line })}
    />
  );
}

/** What goes under a `LineField`. */
export function LaunchFields({ launch, extras, children }: Props) {
  const { variables, folder, localUrl, headers, isRemote, edit } = launch;
  const takesHeaders = isRemote || localUrl !== null;

  function load(file: Record<string, string>): string {
    edit({ variables: withValues(variables, file) });
    return `Took ${plural(Object.keys(file).length, "variable")} from the file.`;
  }

  return (
    <>
      <ErrorNotice error={launch.lineError} />
      {isRemote ? (
        <small>Tollbar connects to this server and runs nothing. Headers stay secret, and buyers never see them.</small>
      ) : (
        <CommandFields launch={launch} />
      )}
      {takesHeaders && <Values noun="Header" rows={headers} onChange={(headers) => edit({ headers })} />}
      {children}
      <div className={styles.extras}>
        {!isRemote && (
          <>
            <Extra onClick={() => edit({ variables: [...variables, blankValue()] })}>Environment variable</Extra>
            {folder === null && <Extra onClick={() => edit({ folder: "" })}>Working folder</Extra>}
            {localUrl === null && <Extra onClick={() => edit({ localUrl: USUAL_LOCAL_URL })}>Local port</Extra>}
          </>
        )}
        {takesHeaders && <Extra onClick={() => edit({ headers: [...headers, blankValue()] })}>Header</Extra>}
        {extras}
        {!isRemote && <EnvFile label="Load a .env file" onLoad={load} />}
      </div>
    </>
  );
}

/** Reveals a field that most servers do without. */
export function Extra(props: { onClick: () => void; children: string }) {
  return <Button variant="quiet" small icon={Plus} {...props} />;
}

function CommandFields({ launch }: { launch: Launch }) {
  const { server, parsed, variables, folder, localUrl, isEdited, edit } = launch;
  return (
    <>
      {parsed && <Words line={parsed} />}
      <Values noun="Variable" server={server} rows={variables} onChange={(variables) => edit({ variables })} />
      {folder !== null && (
        <Field label="Working folder">
          {(control) => (
            <TextInput
              {...control}
              mono
              autoFocus={folder === ""}
              placeholder="Your home folder"
              value={folder}
              onText={(folder) => edit({ folder })}
            />
          )}
        </Field>
      )}
      {localUrl !== null && (
        <Field
          label="Where it listens"
          hint="For a server that speaks HTTP, not stdio. Tollbar puts a free port wherever {port} stands: here, in arguments and in variables."
        >
          {(control) => (
            <Row>
              <TextInput
                {...control}
                mono
                autoFocus={isEdited}
                value={localUrl}
                onText={(localUrl) => edit({ localUrl })}
              />
              <IconButton small icon={X} label="Use stdio instead" onClick={() => edit({ localUrl: null })} />
            </Row>
          )}
        </Field>
      )}
    </>
  );
}

/** Shows where the line was split, so that a stray quote is seen before anything runs. */
function Words({ line }: { line: CommandLine }) {
  const groups = { Program: [line.command], Arguments: line.args, Variables: Object.keys(line.env) };
  return (
    <dl className={styles.words}>
      {Object.entries(groups)
        .filter(([, words]) => words.length > 0)
        .map(([label, words]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              {words.map((word, position) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: the same word may stand twice
                <code key={position}>{word || '""'}</code>
              ))}
            </dd>
          </div>
        ))}
    </dl>
  );
}
