import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Form, Row } from "../../../components/Layout";
import { LaunchFields } from "../../../components/launch/LaunchFields";
import { useLaunch } from "../../../components/launch/useLaunch";
import { ErrorNotice } from "../../../components/Notice";
import { NumberForm } from "../../../components/NumberForm";
import { SaveRow } from "../../../components/SaveRow";
import { Setting, SettingList } from "../../../components/Setting";
import { Switch } from "../../../components/Switch";
import { ModeSetting } from "./ModeSetting";
import { PublishSetting } from "./PublishSetting";

const DAY_SECONDS = 86_400;

type Props = { server: ServerView };

export function SettingsTab({ server }: Props) {
  return (
    <SettingList>
      {server.sample === null && <CommandSetting server={server} />}
      <ModeSetting server={server} />
      <PublishSetting server={server} />
      <PrivateSetting server={server} />
      <TimeoutSetting server={server} />
    </SettingList>
  );
}

function CommandSetting({ server }: Props) {
  const launch = useLaunch(server);
  const update = useCommand("server_update");
  const { source = null } = launch;

  function discard() {
    launch.reset();
    update.reset();
  }

  return (
    <Setting
      title="Command"
      about="A change is launched first, and saved only if the server starts. Prices stay as they are."
    >
      <Form onSubmit={() => update.mutate({ server: server.name, source, options: {} }, { onSuccess: launch.reset })}>
        <LaunchFields launch={launch} />
        <SaveRow command={update} changed={launch.isEdited && source !== null} label="Save and restart">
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

function PrivateSetting({ server }: Props) {
  const update = useCommand("server_update");
  return (
    <Setting title="Private" about="A private server answers only keys that you issued for it.">
      <Row>
        <Switch
          label="Private"
          on={server.private}
          onToggle={(on) => update.mutate({ server: server.name, source: null, options: { private: on } })}
        />
        {server.private ? "Only keys that you issued" : "Anyone who can reach it may buy"}
      </Row>
      {server.private && (
        <small>
          Issue one with{" "}
          <code>
            tollbar key create NAME --server {server.name}
            {server.mode === "live" && " --live"}
          </code>
        </small>
      )}
      <ErrorNotice error={update.error} />
    </Setting>
  );
}

function TimeoutSetting({ server }: Props) {
  const update = useCommand("server_update");
  return (
    <Setting title="Timeout" about="A call that takes longer fails, and costs the buyer nothing.">
      <NumberForm
        label="Seconds per call"
        saved={server.timeout_seconds}
        most={DAY_SECONDS}
        command={update}
        onSave={(timeout_seconds, then) =>
          update.mutate({ server: server.name, source: null, options: { timeout_seconds } }, then)
        }
      />
    </Setting>
  );
}
