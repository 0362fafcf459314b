import { CreditCard, RotateCw } from "lucide-react";
import { useState } from "react";
import type { Mode, StripeView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { RailCard } from "../RailCard";
import { StripeForm } from "./StripeForm";
import { StripeHealth } from "./StripeHealth";

export function StripeCard({ mode, stripe }: { mode: Mode; stripe: StripeView | undefined }) {
  const check = useCommand("stripe_check");
  const [editing, setEditing] = useState(false);

  function edit() {
    check.reset();
    setEditing(true);
  }

  return (
    <RailCard
      icon={CreditCard}
      title="Stripe"
      about="People buy credit by card, and the money goes to your own Stripe account."
      on={stripe !== undefined}
      actions={
        !editing && (
          <>
            {stripe && (
              <Button icon={RotateCw} busy={check.isPending} onClick={() => check.mutate({ mode })}>
                Check now
              </Button>
            )}
            <Button onClick={edit}>{stripe ? "Replace key" : "Set up"}</Button>
          </>
        )
      }
    >
      {editing ? (
        <StripeForm mode={mode} saved={stripe} onClose={() => setEditing(false)} />
      ) : (
        stripe && <StripeHealth stripe={stripe} checkError={check.error} />
      )}
    </RailCard>
  );
}
