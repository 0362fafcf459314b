import { clsx } from "clsx";
import { ArrowUpRight } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { ModeBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import cards from "../../components/Card.module.css";
import { CopyButton } from "../../components/CopyButton";
import { Spacer } from "../../components/Layout";
import link from "../../components/Link.module.css";
import { navigate } from "../../state/route";
import styles from "./Publish.module.css";

/** Each server's public URLs. `onAsk` opens the dialog that publishes or unpublishes one. */
export function ServerUrls({ servers, onAsk }: { servers: ServerView[]; onAsk: (name: string) => void }) {
  return (
    <ul className={clsx(cards.card, styles.servers)} aria-label="Public URLs">
      {servers.length === 0 && (
        <li>
          <small>You have no servers to publish yet.</small>
          <Spacer />
          <Button small onClick={() => navigate({ screen: "add-server" })}>
            Add a server
          </Button>
        </li>
      )}
      {servers.map(({ id, name, mode, published, public_url, sign_in_url, storefront_url }) => {
        const verb = published ? "Unpublish" : "Publish";
        return (
          <li key={id}>
            <span className={styles.name}>
              <strong className="truncate" title={name}>
                {name}
              </strong>
              <ModeBadge mode={mode} />
            </span>
            {public_url ? (
              <>
                {sign_in_url && (
                  <>
                    <code className="truncate" title={sign_in_url}>
                      {sign_in_url}
                    </code>
                    <CopyButton text={sign_in_url} what={`the sign-in URL of ${name}`} />
                    <small className="truncate">Without sign-in:</small>
                  </>
                )}
                <code className="truncate" title={public_url}>
                  {sign_in_url ? new URL(public_url).pathname : public_url}
                </code>
                <CopyButton text={public_url} what={`the public URL of ${name}`} />
              </>
            ) : (
              <small className="truncate">
                {published
                  ? "Published, but there is no public address yet"
                  : "Not published: only this computer can call it"}
              </small>
            )}
            <Spacer />
            {public_url && storefront_url && (
              <a className={link.link} href={storefront_url} title={storefront_url} target="_blank" rel="noreferrer">
                Storefront
                <ArrowUpRight />
              </a>
            )}
            <Button small aria-label={`${verb} ${name}`} onClick={() => onAsk(name)}>
              {verb}…
            </Button>
          </li>
        );
      })}
    </ul>
  );
}
