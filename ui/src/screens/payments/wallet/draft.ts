import type { FacilitatorOption, Mode, RailAddWallet, WalletOptions, WalletView } from "../../../api/generated";

/** Stands in `preset` for a facilitator that is given by its URL. */
export const OTHER = "other";

export type Draft = {
  address: string;
  network: string;
  /** A preset's URL, or `OTHER`. */
  preset: string;
  otherUrl: string;
  /** Null until the owner changes it, which keeps a stored one. `typedFor` is a preset's URL. */
  key: { text: string; typedFor: string } | null;
  /** Null until the owner changes it, which keeps a stored one. */
  nodeUrl: string | null;
  bazaar: boolean;
};

export type DraftProps = {
  draft: Draft;
  options: WalletOptions;
  saved: WalletView | undefined;
  onChange: (change: Partial<Draft>) => void;
};

export function presetAt(url: string, options: WalletOptions): FacilitatorOption | undefined {
  return options.facilitators.find((preset) => preset.url === url);
}

export function draftOf(saved: WalletView | undefined, options: WalletOptions): Draft {
  const facilitator = saved?.facilitator_url ?? options.facilitators[0]?.url ?? "";
  const isPreset = presetAt(facilitator, options) !== undefined;
  return {
    address: saved?.pay_to ?? "",
    network: saved?.network ?? options.networks[0]?.id ?? "",
    preset: isPreset ? facilitator : OTHER,
    otherUrl: isPreset ? "" : facilitator,
    key: null,
    nodeUrl: null,
    bazaar: saved?.bazaar ?? false,
  };
}

export function inputOf(mode: Mode, draft: Draft, options: WalletOptions): RailAddWallet {
  // A key that was typed for one facilitator must not travel to another that was chosen afterwards.
  const key = draft.key?.typedFor === draft.preset ? draft.key.text.trim() : undefined;
  const preset = presetAt(draft.preset, options);
  return {
    mode,
    network: draft.network,
    pay_to: draft.address,
    facilitator: draft.preset === OTHER ? draft.otherUrl.trim() : draft.preset,
    rpc_url: draft.nodeUrl,
    coinbase_key: (preset?.needs_coinbase_key && key) || null,
    payai_key: preset?.takes_payai_key ? key : undefined,
    bazaar: draft.bazaar,
  };
}
