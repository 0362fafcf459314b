// What is typed for a way of being reached, and the command that it makes.

import type { Forwarding, PublicListener, Tunnel } from "../../../api/generated";
import { LAST_PORT, wholeNumberProblem } from "../../../components/NumberForm";

export type Kind = Tunnel["kind"] | "own";

export type Draft = Record<
  "address" | "token" | "destination" | "remotePort" | "sshPort" | "identityFile" | "configFile" | "port",
  string
> & { forwarding: Forwarding };

const REQUIRED: Partial<Record<Kind, (keyof Draft)[]>> = {
  cloudflare: ["address"],
  ssh: ["destination", "address", "remotePort"],
  own: ["address"],
};

export function kindOf(listener: PublicListener | null): Kind | undefined {
  return listener ? (listener.tunnel?.tunnel.kind ?? "own") : undefined;
}

/** What is saved for `kind`, if it is the one in use. */
export function draftOf(kind: Kind, listener: PublicListener | null): Draft {
  const saved = kindOf(listener) === kind ? listener : null;
  const tunnel = saved?.tunnel?.tunnel;
  const ssh = tunnel?.kind === "ssh" ? tunnel : undefined;
  return {
    address: (tunnel?.kind === "ngrok" ? tunnel.domain : saved?.address) ?? "",
    token: "",
    destination: ssh?.destination ?? "",
    remotePort: String(ssh?.remote_port ?? ""),
    sshPort: String(ssh?.ssh_port ?? ""),
    identityFile: ssh?.identity_file ?? "",
    configFile: ssh?.config_file ?? "",
    port: String(listener?.port ?? ""),
    forwarding: saved?.forwarding ?? "none",
  };
}

export function portProblem(text: string): string | undefined {
  return text.trim() ? wholeNumberProblem(text, LAST_PORT) : undefined;
}

export function isComplete(kind: Kind, draft: Draft): boolean {
  const isFilled = (REQUIRED[kind] ?? []).every((field) => draft[field].trim());
  return isFilled && ![draft.port, draft.remotePort, draft.sshPort].some(portProblem);
}

const textOf = (typed: string) => typed.trim() || null;

export const portOf = (typed: string) => (typed.trim() ? Number(typed) : null);

export function tunnelOf(kind: Tunnel["kind"], draft: Draft): Tunnel {
  switch (kind) {
    case "cloudflare_quick":
    case "tailscale":
      return { kind };
    case "cloudflare":
      return { kind, hostname: draft.address.trim(), token: textOf(draft.token) };
    case "ngrok":
      return { kind, domain: textOf(draft.address), token: textOf(draft.token) };
    case "ssh":
      return {
        kind,
        destination: draft.destination.trim(),
        address: draft.address.trim(),
        remote_port: Number(draft.remotePort),
        ssh_port: portOf(draft.sshPort),
        identity_file: textOf(draft.identityFile),
        config_file: textOf(draft.configFile),
        forwarding: draft.forwarding,
      };
  }
}
