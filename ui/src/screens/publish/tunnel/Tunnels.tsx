import { clsx } from "clsx";
import { type Ref, useRef, useState } from "react";
import type { PublicListener, TunnelChoice } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import choice from "../../../components/Choice.module.css";
import { Row, Spacer } from "../../../components/Layout";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { Prose } from "../../../components/Prose";
import { Connection, stateOf } from "./Connection";
import { type Kind, kindOf } from "./draft";
import styles from "./Tunnel.module.css";
import { TunnelForm } from "./TunnelForm";

const CARDS: { kind: Kind; title: string; about: string }[] = [
  { kind: "cloudflare", title: "Cloudflare", about: "On your own domain" },
  { kind: "cloudflare_quick", title: "Quick tunnel", about: "Cloudflare, to try out" },
  { kind: "tailscale", title: "Tailscale Funnel", about: "A fixed ts.net name" },
  { kind: "ngrok", title: "ngrok", about: "With your account" },
  { kind: "ssh", title: "SSH", about: "Through your host" },
  { kind: "own", title: "Own address", about: "You run the proxy" },
];

const OWN_LIMITS = [
  "You run the proxy or tunnel and keep it up. Tollbar only listens behind it.",
  "It must add TLS, keep the Host header, and pass streams on without buffering them.",
];

type Props = {
  ref: Ref<HTMLElement>;
  listener: PublicListener | null;
  isEditing: boolean;
  onEditing: (isEditing: boolean) => void;
};

export function Tunnels({ ref, listener, isEditing, onEditing }: Props) {
  const choices = useRead("tunnel_choices", {});
  const [picked, setPicked] = useState<Kind>();
  const cards = useRef<HTMLFieldSetElement>(null);
  const current = kindOf(listener);
  const shown = picked ?? current;
  const found = (kind?: Kind) => choices.data?.find((choice) => choice.kind === kind);
  const isOpen = isEditing || shown !== current || Boolean(listener?.problem);

  function close() {
    setPicked(undefined);
    onEditing(false);
    // The form takes the focus with it.
    cards.current?.querySelector<HTMLElement>(":checked")?.focus();
  }

  function noteOn(kind: Kind) {
    if (listener && kind === current) return stateOf(listener);
    if (kind === "own") return { word: "Needs a URL", tone: undefined };
    const client = found(kind);
    return {
      word: client ? (client.installed ? "Installed" : "Not installed") : choices.isError ? "Unknown" : "Looking…",
      tone: undefined,
    };
  }

  return (
    <section ref={ref} className={styles.tunnels} aria-label="Tunnel">
      <Row>
        <h2>Tunnel</h2>
        <Spacer />
        <small>One tunnel carries all the servers that you publish</small>
      </Row>
      <fieldset ref={cards} className={styles.cards} aria-label="How buyers reach this computer">
        {CARDS.map(({ kind, title, about }) => (
          <label key={kind} className={clsx(choice.choice, styles.card)}>
            <input
              type="radio"
              name="tunnel"
              className={choice.radio}
              checked={kind === shown}
              onChange={() => setPicked(kind)}
            />
            <strong>{title}</strong>
            <span>{about}</span>
            <small data-tone={noteOn(kind).tone}>{noteOn(kind).word}</small>
          </label>
        ))}
      </fieldset>
      <ErrorNotice
        error={choices.error}
        action={
          <Button small onClick={() => choices.refetch()}>
            Try again
          </Button>
        }
      />
      {shown && isOpen && (
        <section className={styles.setup} aria-label="Tunnel setup">
          <div className={styles.limits}>
            <h3>{found(shown)?.title ?? CARDS.find(({ kind }) => kind === shown)?.title}: what to know</h3>
            <ul>
              {(shown === "own" ? OWN_LIMITS : found(shown)?.limits)?.map((limit) => (
                <li key={limit}>{limit}</li>
              ))}
            </ul>
            <Missing client={found(shown)} isLooking={choices.isFetching} onLook={() => choices.refetch()} />
          </div>
          <TunnelForm
            key={shown}
            kind={shown}
            listener={listener}
            isMissing={found(shown)?.installed === false}
            onDone={close}
          />
        </section>
      )}
      {listener && (
        <Connection listener={listener} onEdit={isOpen ? undefined : () => onEditing(true)} onClosed={close} />
      )}
    </section>
  );
}

function Missing({ client, isLooking, onLook }: { client?: TunnelChoice; isLooking: boolean; onLook: () => void }) {
  if (!client || client.installed) return null;
  return (
    <Notice
      tone="neutral"
      actionBelow
      action={
        <Button small busy={isLooking} onClick={onLook}>
          Look again
        </Button>
      }
    >
      <strong>Its client is not on this computer.</strong> <Prose text={client.how_to_install} />
    </Notice>
  );
}
