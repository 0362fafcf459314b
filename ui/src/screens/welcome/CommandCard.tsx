import { Terminal } from "lucide-react";
import { useState } from "react";
import type { Isolation } from "../../api/generated";
import { Field, Select, TextInput } from "../../components/Field";
import { isolationsFor } from "../../components/launch/isolations";
import { Extra, LaunchFields, LineField } from "../../components/launch/LaunchFields";
import { useLaunch } from "../../components/launch/useLaunch";
import { ErrorNotice } from "../../components/Notice";
import { plural } from "../../format/count";
import type { NewServer } from "../../state/additions";
import { openDialog } from "../../state/dialog";
import { useAddServer } from "./useAddServer";
import { useSnippet } from "./useSnippet";
import { WayIn } from "./WayIn";
import styles from "./Welcome.module.css";

/** `failed` is an earlier attempt, which fills the form. */
export function CommandCard({ primary, failed }: { primary: boolean; failed?: NewServer }) {
  const launch = useLaunch(undefined, failed?.draft);
  const snippet = useSnippet(launch.line);
  const { add, isPending, error, tried } = useAddServer();
  const [typedName, setTypedName] = useState(failed?.input.name);
  const [picked, setPicked] = useState<Isolation | undefined>(failed?.input.options.isolation);
  const name = typedName ?? launch.parsed?.suggested_name ?? "";
  const isolations = isolationsFor(launch.isRemote);
  const isolation = isolations.find(({ value }) => value === picked);
  const { source, variables, folder, localUrl, headers } = launch;
  const input = source && { name: name.trim(), source, options: { isolation: isolation?.value } };
  const start = input && (() => add(input, launch.draft));
  // An error is about what was tried, so it goes once that has been changed.
  const isAsTried = JSON.stringify(input) === JSON.stringify(tried);
  const entered = { name: typedName?.trim(), isolation: isolation?.value, variables, folder, localUrl, headers };
  const filledIn = snippet?.servers.length === 1 ? entered : undefined;
  const review = snippet?.servers.length
    ? () => openDialog({ type: "import", origin: snippet.origin, filledIn })
    : undefined;
  return (
    <WayIn
      icon={Terminal}
      title="Paste a command or URL"
      about="Whatever starts your server today. A config from a README works too."
      action={snippet?.servers.length ? `Review ${plural(snippet.servers.length, "server")}` : "Add server"}
      primary={primary}
      busy={isPending}
      onSubmit={snippet ? review : start}
    >
      <LineField launch={launch} />
      {snippet ? (
        <SnippetSummary snippet={snippet} />
      ) : (
        <>
          <LaunchFields
            launch={launch}
            extras={!isolation && <Extra onClick={() => setPicked("shared")}>Isolation</Extra>}
          >
            {isolation && (
              <Field label="Isolation" hint={isolation.about}>
                {(control) => (
                  <Select {...control} autoFocus options={isolations} value={isolation.value} onPick={setPicked} />
                )}
              </Field>
            )}
          </LaunchFields>
          {launch.line.trim() !== "" && (
            <Field label="Name" hint="It becomes part of the server's URL.">
              {(control) => <TextInput {...control} mono value={name} onText={setTypedName} />}
            </Field>
          )}
          <ErrorNotice error={isAsTried ? error : null} />
          {isPending && !launch.isRemote && (
            <small role="status">Waiting for its tools. A first run of npx or uvx can take a minute.</small>
          )}
        </>
      )}
    </WayIn>
  );
}

function SnippetSummary({ snippet }: { snippet: NonNullable<ReturnType<typeof useSnippet>> }) {
  const problems = snippet.groups.flatMap((group) => group.problems).join(" ");
  return (
    <>
      {snippet.servers.length > 0 && (
        <small className={styles.summary} role="status">
          Found <code>{snippet.servers.map(({ name }) => name).join(", ")}</code>
        </small>
      )}
      <ErrorNotice error={snippet.error ?? (problems ? { message: problems, next_step: "" } : null)} />
    </>
  );
}
