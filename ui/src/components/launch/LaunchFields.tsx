import { Plus } from "lucide-react";
import type { CommandLine } from "../../api/generated";
import { Button } from "../Button";
import { CodeArea, Field, TextInput } from "../Field";
import { ErrorNotice } from "../Notice";
import styles from "./Launch.module.css";
import type { Launch } from "./useLaunch";
import { Variables } from "./Variables";

export function LaunchFields({ launch }: { launch: Launch }) {
  const { line, variables, folder, parsed, edit } = launch;
  const addVariable = () => edit({ variables: [...variables, { key: crypto.randomUUID(), name: "", value: "" }] });
  return (
    <>
      <CodeArea
        aria-label="Command line"
        placeholder="npx -y my-mcp-server"
        rows={3}
        value={line}
        onText={(line) => edit({ line })}
      />
      <ErrorNotice error={launch.lineError} />
      {parsed && <Words line={parsed} />}
      <Variables variables={variables} onChange={(variables) => edit({ variables })} />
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
      <div className={styles.extras}>
        <Button variant="quiet" small icon={Plus} onClick={addVariable}>
          Environment variable
        </Button>
        {folder === null && (
          <Button variant="quiet" small icon={Plus} onClick={() => edit({ folder: "" })}>
            Working folder
          </Button>
        )}
      </div>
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
