import { Play } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { ErrorNotice } from "../../components/Notice";
import styles from "./Server.module.css";

/** For a server that has listed nothing yet, as after an import. */
export function StartServer({ server: { name, state, problem, command_line, endpoint_url } }: { server: ServerView }) {
  const start = useCommand("server_start");
  const action = (
    <Button variant="primary" icon={Play} busy={state !== "stopped"} onClick={() => start.mutate({ server: name })}>
      {state === "stopped" ? `Start ${name}` : "Starting…"}
    </Button>
  );
  return (
    <>
      <ErrorNotice banner error={problem ? null : start.error} />
      <Empty icon={Play} title="Start it to see its tools" action={action}>
        They stay hidden from buyers until you price them.
        <code className={styles.launches}>{command_line ?? endpoint_url}</code>
      </Empty>
    </>
  );
}
