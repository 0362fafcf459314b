import type { Ref } from "react";
import type { ConfinementEdit, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Form } from "../../../components/Layout";
import { LaunchFields, LineField } from "../../../components/launch/LaunchFields";
import { isRemote, useLaunch } from "../../../components/launch/useLaunch";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";
import { ConfinementError } from "../confinement/ConfinementError";
import { merged } from "../confinement/edits";

const COMMAND = {
  title: "Command",
  about: "A change is launched first, and saved only if the server starts. Prices stay as they are.",
  save: "Save and restart",
};

const REMOTE = {
  title: "Remote server",
  about: "A change is tried first, and saved only if the server answers. Prices stay as they are.",
  save: "Save and reconnect",
};

export function SourceSetting({ server, lineRef }: { server: ServerView; lineRef: Ref<HTMLTextAreaElement> }) {
  const launch = useLaunch(server);
  const update = useCommand("server_update");
  const { source = null } = launch;
  const { title, about, save } = isRemote(server) ? REMOTE : COMMAND;
  // A stopped server stays stopped.
  const label = server.state === "stopped" ? "Save" : save;

  function send(confinement?: ConfinementEdit) {
    update.mutate({ server: server.name, source, options: { confinement } }, { onSuccess: launch.reset });
  }

  function retry(more: ConfinementEdit) {
    if (source) send(merged(update.variables?.options.confinement ?? {}, more));
  }

  function discard() {
    launch.reset();
    update.reset();
  }

  return (
    <Setting title={title} about={about}>
      <Form onSubmit={() => send()}>
        <LineField launch={launch} ref={lineRef} />
        <LaunchFields launch={launch} />
        {server.endpoint_url && (
          <small>
            Any query, key or password in the URL is kept but not shown. If you edit the URL, type them again.
          </small>
        )}
        <SaveRow
          command={update}
          changed={launch.isEdited && source !== null}
          label={label}
          failure={<ConfinementError error={update.error} onRetry={retry} />}
        >
          {launch.isEdited && (
            <Button variant="quiet" onClick={discard}>
              Discard
            </Button>
          )}
        </SaveRow>
      </Form>
    </Setting>
  );
}
