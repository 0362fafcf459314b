import { Advanced } from "../../../components/Advanced";
import { TextField } from "../../../components/TextField";
import { type Draft, type Kind, portProblem } from "./draft";
import { ForwardingChoice } from "./ForwardingChoice";
import styles from "./Tunnel.module.css";

const DEFAULT_PORT = "8403";

type Props = { kind: Kind; draft: Draft; isCurrent: boolean; isPortTaken: boolean; onChange: (draft: Draft) => void };

export function TunnelFields({ kind, draft, isCurrent, isPortTaken, onChange }: Props) {
  const text = (field: keyof Draft) => ({
    mono: true,
    value: draft[field],
    onText: (typed: string) => onChange({ ...draft, [field]: typed }),
  });
  const number = (field: keyof Draft) => ({
    ...text(field),
    inputMode: "numeric" as const,
    problem: portProblem(draft[field]),
  });
  const token = { ...text("token"), type: "password", placeholder: isCurrent ? "Unchanged" : undefined };
  const origin = <code>http://127.0.0.1:{draft.port || DEFAULT_PORT}</code>;
  const port = <TextField label="Port that it forwards to" placeholder={DEFAULT_PORT} {...number("port")} />;
  const advancedPort = (
    <Advanced startOpen={isPortTaken}>
      <div className={styles.fields}>{port}</div>
    </Advanced>
  );
  const forwarding = (
    <ForwardingChoice value={draft.forwarding} onPick={(forwarding) => onChange({ ...draft, forwarding })} />
  );

  switch (kind) {
    case "cloudflare_quick":
    case "tailscale":
      return (
        <>
          <p>There is nothing to fill in. Tollbar starts the client and learns your address from it.</p>
          {advancedPort}
        </>
      );
    case "cloudflare":
      return (
        <>
          <div className={styles.fields}>
            <TextField
              label="Hostname"
              placeholder="mcp.example.com"
              hint={<>Route it to {origin}.</>}
              {...text("address")}
            />
            <TextField label="Tunnel token" hint="From its page in Cloudflare's dashboard." {...token} />
          </div>
          {advancedPort}
        </>
      );
    case "ngrok":
      return (
        <>
          <div className={styles.fields}>
            <TextField label="Domain (optional)" placeholder="name.ngrok-free.dev" {...text("address")} />
            <TextField label="Authtoken (optional)" hint="Without one, ngrok uses the one that it has." {...token} />
          </div>
          {advancedPort}
        </>
      );
    case "ssh":
      return (
        <>
          <div className={styles.fields}>
            <TextField label="Destination" placeholder="user@host" {...text("destination")} />
            <TextField label="Remote port" hint="Where the host's proxy passes requests." {...number("remotePort")} />
          </div>
          <TextField label="Address that buyers use" placeholder="https://mcp.example.com" {...text("address")} />
          {forwarding}
          <Advanced startOpen={isPortTaken || Boolean(draft.sshPort || draft.identityFile || draft.configFile)}>
            <div className={styles.fields}>
              <TextField label="SSH port" placeholder="22" {...number("sshPort")} />
              {port}
              <TextField label="Private key" hint="Its full path." {...text("identityFile")} />
              <TextField
                label="Configuration file"
                hint="A full path, in place of ~/.ssh/config."
                {...text("configFile")}
              />
            </div>
          </Advanced>
        </>
      );
    case "own":
      return (
        <>
          <div className={styles.fields}>
            <TextField
              label="Address"
              placeholder="https://mcp.example.com"
              hint={<>Point it at {origin}.</>}
              {...text("address")}
            />
            {port}
          </div>
          {forwarding}
        </>
      );
  }
}
