import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Form } from "../../../components/Layout";
import { isRemote } from "../../../components/launch/useLaunch";
import { DAY_SECONDS, NumberField, wholeNumberProblem } from "../../../components/NumberForm";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";
import { formatCount } from "../../../format/count";
import styles from "../Server.module.css";

const MOST_PROCESSES = 256;

/** The bounds of a server that is not shared. Only what was typed is sent, so defaults still follow the isolation. */
export function PoolSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  const [typed, setTyped] = useState<{ limit?: string; idle?: string }>({});
  const { limit = String(server.max_processes), idle = String(server.idle_seconds) } = typed;
  const isValid = !wholeNumberProblem(limit, MOST_PROCESSES) && !wholeNumberProblem(idle, DAY_SECONDS);
  const options = {
    max_processes: Number(limit) === server.max_processes ? undefined : Number(limit),
    idle_seconds: Number(idle) === server.idle_seconds ? undefined : Number(idle),
  };
  return (
    <Setting
      title={isRemote(server) ? "Connections" : "Processes"}
      about="They start as calls need them, and end when idle. One more, not counted here, lists what the server offers."
    >
      <p>
        <strong>
          {formatCount(server.pooled_processes)} of {formatCount(server.max_processes)}
        </strong>{" "}
        running now
      </p>
      <Form
        onSubmit={() =>
          update.mutate({ server: server.name, source: null, options }, { onSuccess: () => setTyped({}) })
        }
      >
        <div className={styles.pair}>
          <NumberField
            label="Most at once"
            most={MOST_PROCESSES}
            text={limit}
            onText={(limit) => setTyped({ ...typed, limit })}
          />
          <NumberField
            label="Idle seconds before one ends"
            most={DAY_SECONDS}
            text={idle}
            onText={(idle) => setTyped({ ...typed, idle })}
          />
        </div>
        <SaveRow command={update} changed={isValid && Object.values(options).some(Boolean)} label="Save and restart" />
      </Form>
    </Setting>
  );
}
