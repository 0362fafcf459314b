// Generated from the engine's control API by `make types`. Do not edit.

/**
 * Returns the address with its checksum, or fails with what is wrong. It asks nobody.
 */
export type AddressCheck = { address: string, };

export type Alert = { 
/**
 * Such as `tunnel` or `server/docs`.
 */
subject: string, kind: AlertKind, stamp: number, title: string, text: string, };

export type AlertKind = "problem" | "income";

/**
 * Reads an amount as every command does, so that a form can show it before it is sent.
 */
export type AmountRead = { text: string, };

export type ApiError = { code: ErrorCode, 
/**
 * May run to several lines.
 */
message: string, 
/**
 * Empty when the message already says what to do.
 */
next_step: string, 
/**
 * The part of the input that is at fault, where a form has several that it could be.
 */
field?: ErrorField, };

export type ArgumentView = { 
/**
 * With dots for a nested one.
 */
name: string, 
/**
 * Numbers take every operator. Text and booleans take `=` and `!=`. Text and lists have a length.
 * All but a boolean can be a unit.
 */
kind: ValueKind, 
/**
 * The only values that its schema allows; empty if it names none.
 */
choices: Array<string>, default: string | null, 
/**
 * True if a call that leaves it out pays the dearest price: it is optional and has no default.
 */
dearest_when_absent: boolean, };

/**
 * The instant of a report, as the ids of the ledger's last rows. With it, a list or an export holds
 * exactly the rows that the report counted.
 */
export type AsOf = { call: number, adjustment: number, entry: number, };

export type Audit = { mode: Mode, balanced: boolean, entries: number, problems: Array<string>, at_ms: number, };

/**
 * It goes on selling meanwhile, unless it is moving.
 */
export type Backup = { 
/**
 * A full path that is not taken. Null means a new file in the folder of backups.
 */
path: string | null, 
/**
 * Encrypts the whole file. At least 12 characters. Without one, no secret but the signing secret goes into
 * the file. A file in the folder of backups gets the daily backups' passphrase by default.
 */
passphrase: string | null, 
/**
 * Stops selling here for good, so that two computers never spend one balance.
 */
moving: boolean, };

export type BackupFile = { path: string, at_ms: number, bytes: number, encrypted: boolean, };

export type BackupMade = { path: string, bytes: number, encrypted: boolean, 
/**
 * What will have to be entered again after a restore on another computer.
 */
left_out: Array<string>, };

/**
 * What is left out stays as it is.
 */
export type BackupsSet = { daily?: boolean, 
/**
 * From 1 to 365 daily ones. Those made by hand are never removed.
 */
keep?: number, 
/**
 * A full path. Empty means `backups` in the data folder.
 */
folder?: string, 
/**
 * Secret. It encrypts the files that are made in the folder from now on. Empty removes it.
 */
passphrase?: string, };

export type BackupsView = { daily: boolean, keep: number, folder: string, 
/**
 * Whether new files in the folder are encrypted.
 */
has_passphrase: boolean, 
/**
 * Of the last backup of any kind.
 */
last_at_ms: number | null, 
/**
 * Why the last daily one failed.
 */
problem: string | null, 
/**
 * Those in the folder, newest first.
 */
files: Array<BackupFile>, };

export type BriefCheck = { 
/**
 * Without a tunnel's output, which the window shows beside the tunnel.
 */
detail: string, 
/**
 * Empty if the remedy's button does the same.
 */
fix: string, };

export type Bucket = { start_ms: number, 
/**
 * Its first and its last day.
 */
from: string, to: string, figures: Figures, 
/**
 * Five amounts that add up to what was earned: those of the report's first four `items`, then the
 * rest. Refunds can make any of them negative.
 */
series_micros: Array<Micros>, };

/**
 * What is left out stays as it is, and an empty text clears its field. All are as typed.
 */
export type BuyerChanges = { label?: string, blocked?: boolean, 
/**
 * A whole percentage such as `20` or `20%`, or `free`.
 */
discount?: string, 
/**
 * The most that the buyer may be charged from one midnight UTC to the next.
 */
daily_cap?: string, free_per_minute?: string, failed_per_minute?: string, at_once?: string, };

/**
 * Gives credit, which never counts as earned.
 */
export type BuyerCredit = { mode: Mode, buyer: string, amount: string, };

export type BuyerFigures = { buyer: string, label: string | null, 
/**
 * As in `BuyerView`.
 */
first_buyer: string | null, paid_calls: number, charged_micros: Micros, refunded_micros: Micros, earned_micros: Micros, cost_micros: Micros, };

/**
 * Every buyer, oldest first.
 */
export type BuyerList = { mode: Mode, 
/**
 * Only those whose balance is negative.
 */
in_debt?: boolean, };

/**
 * Each puts the greatest or latest first, except `name`.
 */
export type BuyerOrder = "newest" | "last_call" | "spent" | "balance" | "name";

export type BuyerPage = { buyers: Array<BuyerView>, 
/**
 * How many match the search.
 */
total: number, 
/**
 * The same, less the owner's test buyer. A first buyer and its extra chats count as one.
 */
real_total: number, };

export type BuyerReport = { as_of: AsOf, 
/**
 * Of all buyers.
 */
total: Sales, 
/**
 * The 100 who earned the most.
 */
buyers: Array<BuyerFigures>, other_buyers: number, other_earned_micros: Micros, };

export type BuyerSet = { mode: Mode, buyer: string, changes: BuyerChanges, };

export type BuyerShow = { mode: Mode, 
/**
 * An id, or a label that only one buyer has.
 */
buyer: string, };

export type BuyerView = { id: string, label: string | null, created_at_ms: number, 
/**
 * Negative when the buyer owes for credit that was spent and then refunded.
 */
balance_micros: Micros, 
/**
 * The part of the balance that the owner gave.
 */
gifted_micros: Micros, 
/**
 * Everything billed, gifted credit included.
 */
spent_micros: Micros, 
/**
 * Since midnight UTC.
 */
spent_today_micros: Micros, paid_calls: number, 
/**
 * Of the last paid call.
 */
last_call_ms: number | null, blocked: boolean, 
/**
 * 100 is free access.
 */
discount_percent: number, daily_cap_micros: Micros | null, 
/**
 * The two caps that the buyer has set itself.
 */
own_daily_cap_micros: Micros | null, own_call_cap_micros: Micros | null, 
/**
 * For a buyer that only moved credit has funded: the buyer that the credit was bought for,
 * whose allowance, limits and block it shares.
 */
first_buyer: string | null, first_buyer_blocked: boolean, 
/**
 * Each is null where the default limit applies.
 */
free_per_minute: number | null, failed_per_minute: number | null, at_once: number | null, 
/**
 * Oldest first.
 */
keys: Array<KeyView>, };

/**
 * Where a page starts: it holds the calls, and the other rows, with smaller ids than these.
 * The default is the end of the list.
 */
export type CallCursor = { call: number, 
/**
 * Zero lists calls only.
 */
adjustment: number, };

/**
 * What is left out does not narrow.
 */
export type CallFilter = { range?: DateRange, 
/**
 * Narrows the range to the hour that starts then.
 */
hour_ms?: number, 
/**
 * For an export of payments only.
 */
rail?: string, 
/**
 * An id or a name. A name means the server that has it now or, if none does, those that had it.
 */
server?: string, item?: Item, 
/**
 * An id, or a label that only one buyer has.
 */
buyer?: string, as_of?: AsOf, };

export type CallList = { mode: Mode, filter: CallFilter, 
/**
 * The `next` of the page before. Null starts at the newest.
 */
before: CallCursor | null, 
/**
 * Up to 1,000.
 */
limit: number, };

export type CallPage = { 
/**
 * Newest first. A search that has read for long stops early, so a short page need not be the last.
 */
calls: Array<CallView>, 
/**
 * Null at the end.
 */
next: CallCursor | null, };

/**
 * Gives one call's charge back to its buyer as credit, once. Returns the amount.
 */
export type CallRefund = { mode: Mode, call_id: number, };

export type CallStory = { row: FeedRow, 
/**
 * Why its price applied. Null if it got no quote.
 */
price_reason: string | null, 
/**
 * Oldest first.
 */
steps: Array<StoryStep>, 
/**
 * The same request, with no key. Null unless its arguments are still held whole, which is also
 * when `try_call` can run it again with them.
 */
curl: string | null, 
/**
 * Null once they are no longer held.
 */
arguments: Excerpt | null, result: Excerpt | null, };

/**
 * Each amount adds up, over the rows of a filter, to the figure of the same name.
 */
export type CallView = { type: RowType, 
/**
 * The call's id. It is null, as are the server, the kind and the name, in a row that is about no call.
 */
id: number | null, at_ms: number, server: string | null, server_id: string | null, server_removed: boolean, kind: ItemKind | null, name: string | null, buyer: string, buyer_label: string | null, charged_micros: Micros, 
/**
 * The charge that a call's refund gave back.
 */
refunded_micros: Micros, 
/**
 * For a call, the part of the charge that paid-for credit or a wallet covered. Negative for a refund.
 */
earned_micros: Micros, cost_micros: Micros, 
/**
 * `Credit`, `Gifted credit`, `x402` or `MPP`.
 */
paid_by: string | null, duration_ms: number | null, 
/**
 * Why this price applied.
 */
price_reason: string | null, 
/**
 * Set on a call that was refunded, and on its refund.
 */
refunded: boolean, };

/**
 * Something about what a server offers that waits for the owner. A server has at most one of each kind.
 */
export type CatalogWarning = { server: string, kind: CatalogWarningKind, title: string, text: string, 
/**
 * What to do about it on the command line.
 */
next_step: string, 
/**
 * The first item that it is about.
 */
item: Item | null, };

export type CatalogWarningKind = "paused" | "changed" | "unlisted";

/**
 * A place where the grants give less than they seem to.
 */
export type CautionView = { path: string, 
/**
 * What it means for the server, and what to do about it.
 */
text: string, 
/**
 * The command that does that.
 */
next_step: string, 
/**
 * What a grant to write this path really allows, where that is less.
 */
access: string | null, };

export type Check = { 
/**
 * Such as `reachable` or `rail-wallet`.
 */
id: string, state: CheckState, title: string, detail: string, 
/**
 * Empty if it passed.
 */
fix: string, 
/**
 * What the window can offer beside the fix.
 */
remedy: Remedy | null, 
/**
 * What the window shows instead, where that is shorter.
 */
brief?: BriefCheck, };

export type CheckState = "failed" | "warning" | "passed";

export type Checkup = { at_ms: number, 
/**
 * Failures first, then warnings.
 */
checks: Array<Check>, };

export type CommandLine = { 
/**
 * Set, with an empty command, when the line is the URL of a remote server.
 */
url: string | null, command: string, args: Array<string>, 
/**
 * From `NAME=value` words before the command.
 */
env: { [key in string]: string }, 
/**
 * A server name that is not taken.
 */
suggested_name: string, };

/**
 * Splits a pasted command line, so that the owner sees what will run before it does.
 */
export type CommandLineRead = { line: string, };

export type Condition = { 
/**
 * With dots for a nested one: `options.limit`.
 */
argument: string, 
/**
 * Tests how many characters or items it has, instead of its value.
 */
length: boolean, operator: Operator, 
/**
 * As typed. `=` with several means "one of", and `!=` "none of"; the others take one number.
 */
values: Array<string>, };

/**
 * Puts away the upgrade's notice, and the refusals so far.
 */
export type ConfinementDismiss = { server: string, };

/**
 * What is left out stays as it is. Grants are revoked first, so one edit can narrow a grant.
 */
export type ConfinementEdit = { confine?: boolean, 
/**
 * Each is absolute, or starts with `~/`.
 */
allow_read?: Array<string>, allow_write?: Array<string>, allow_hosts?: Array<string>, 
/**
 * Paths and destinations that are granted now.
 */
revoke?: Array<string>, network?: Network, 
/**
 * The owner's consent to selling it at this level, if it can get no better.
 */
accept?: ConfinementLevel, };

/**
 * How much is enforced, from least to most.
 */
export type ConfinementLevel = "none" | "files" | "full";

export type ConfinementNotice = { server: string, kind: ConfinementNoticeKind, title: string, 
/**
 * May run to several lines.
 */
text: string, 
/**
 * What to do about it on the command line.
 */
next_step: string, 
/**
 * The edit that mends it, where that is known.
 */
mend: ConfinementEdit | null, };

export type ConfinementNoticeKind = "upgraded" | "blocked" | "refused";

export type ConnectionView = { 
/**
 * The app's own claim, unless it is a well-known one.
 */
app: string, 
/**
 * Where its tokens were sent. `localhost` is the buyer's own device.
 */
host: string, server: string, created_at_ms: number, last_used_ms: number, };

/**
 * Calendar days in the owner's time zone. With nothing set, it is all time.
 */
export type DateRange = { 
/**
 * As `2027-01-31`. Both days are included.
 */
from?: string, to?: string, 
/**
 * This many days that end today, in place of `from` and `to`.
 */
last_days?: number, 
/**
 * An IANA name such as `Asia/Kathmandu`. Null means this computer's.
 */
time_zone?: string, };

/**
 * The last 24 hours, in the server's mode.
 */
export type DayFigures = { 
/**
 * Paid and free calls that were answered.
 */
calls: number, paid_calls: number, 
/**
 * 402s sent.
 */
offers: number, 
/**
 * Payments made at the links in those 402s.
 */
payments: number, earned_micros: Micros, };

export type DesktopOptions = { start_at_login: boolean, 
/**
 * Against idle sleep while Tollbar is open. Closing a laptop's lid still puts it to sleep.
 */
keep_awake: boolean, notifications: boolean, };

/**
 * What is left out stays as it is.
 */
export type DesktopSet = { start_at_login?: boolean, keep_awake?: boolean, notifications?: boolean, };

/**
 * All time. `received_micros` is always `earned_micros` plus `unspent_micros`.
 */
export type Earnings = { mode: Mode, paid_calls: number, 
/**
 * Everything billed, gifted credit included.
 */
charged_micros: Micros, 
/**
 * The charges of calls that were refunded.
 */
refunded_micros: Micros, earned_micros: Micros, 
/**
 * What came in through rails, less refunds.
 */
received_micros: Micros, 
/**
 * Paid-for credit that buyers still hold.
 */
unspent_micros: Micros, 
/**
 * Settlements of unknown outcome.
 */
pending_micros: Micros, pending_settlements: number, 
/**
 * What providers have kept, as far as they have said. Only profit takes it off.
 */
fees_micros: Micros, 
/**
 * What calls cost the owner, free ones included.
 */
cost_micros: Micros, 
/**
 * The part of that which went to free calls.
 */
free_cost_micros: Micros, 
/**
 * Earned, less cost and fees.
 */
profit_micros: Micros, 
/**
 * What buyers owe for credit that was spent and then refunded or disputed.
 */
debt_micros: Micros, 
/**
 * Payments that did not match their checkout and wait for the owner. No total counts them.
 */
held_payments: number, };

export type EarningsReport = { 
/**
 * The range as dates.
 */
from: string, to: string, as_of: AsOf, total: Figures, 
/**
 * What came in through rails, less refunds.
 */
received_micros: Micros, fees_micros: Micros, 
/**
 * Earned, less cost and fees.
 */
profit_micros: Micros, 
/**
 * The part of what was earned that belongs to no tool: refunds of spent credit, and repaid debt.
 */
adjustments_micros: Micros, 
/**
 * Highest earnings first, in all three.
 */
servers: Array<ServerFigures>, items: Array<ItemFigures>, rails: Array<RailFigures>, step: Step, 
/**
 * Oldest first, with no gaps.
 */
buckets: Array<Bucket>, };

/**
 * Streamable HTTP or HTTP+SSE; Tollbar finds out which.
 */
export type Endpoint = { url: string, 
/**
 * Their values are never shown.
 */
headers: { [key in string]: string }, };

/**
 * Reads a `.env` file or its text, and stores nothing.
 */
export type EnvRead = { origin: ImportOrigin, };

export type ErrorCode = "invalid_input" | "shadowed_rule" | "not_found" | "name_taken" | "port_taken" | "launch_failed" | "needs_consent" | "unreachable" | "in_doubt" | "already_running" | "storage" | "disconnected" | "internal";

export type ErrorField = { "name": "rule", index: number, } | { "name": "free_per_day" } | { "name": "cost" } | { "name": "rail_setting", setting: string, } | { "name": "grant", typed: string, } | { "name": "denied", mend: MissingGrants, } | { "name": "consent", level: ConfinementLevel, };

/**
 * The start of some JSON. It is cut short, and so does not parse, when `truncated` is set.
 */
export type Excerpt = { text: string, truncated: boolean, total_bytes: number, };

export type Export = { mode: Mode, subject: ExportSubject, format: ExportFormat, 
/**
 * Only calls can be narrowed to a server, an item or a buyer.
 */
filter: CallFilter, };

/**
 * Stops the export that is running and removes its unfinished file, or else forgets the last one.
 */
export type ExportCancel = Record<symbol, never>;

export type ExportCursor = { before: ExportPosition, rows: number, expected_rows: number | null, };

export type ExportFormat = "csv" | "json";

/**
 * One piece of an export's text. The pieces in order make the file.
 */
export type ExportPiece = { export: Export, 
/**
 * The `next` of the piece before.
 */
after: ExportCursor | null, };

/**
 * Where the next piece starts.
 */
export type ExportPosition = { "calls": CallCursor } | { "payments": number };

export type ExportProgress = { path: string, rows: number, 
/**
 * Null if it is not known beforehand.
 */
expected_rows: number | null, done: boolean, 
/**
 * Set if it ended without a file.
 */
problem: ApiError | null, };

/**
 * Writes a new file in the Downloads folder, in the background. One export runs at a time.
 */
export type ExportStart = { export: Export, };

export type ExportSubject = "calls" | "payments" | "statement";

export type ExportText = { text: string, 
/**
 * In this piece and all before it.
 */
rows: number, expected_rows: number | null, next: ExportCursor | null, };

export type FacilitatorOption = { name: string, url: string, needs_coinbase_key: boolean, takes_payai_key: boolean, };

/**
 * A refund's row opens the story of its call.
 * Fails with `not_found` once the feed has let the row go, unless its call is on file.
 */
export type FeedCall = { mode: Mode, id: number, 
/**
 * The row's `call_id`, if it is a paid call or a refund.
 */
call_id?: number, };

export type FeedCursor = { position: FeedPosition, 
/**
 * When the first page was read. Later calls are in no page.
 */
until_ms: number, 
/**
 * The rows that were listed from memory, and so are not to be listed from the file.
 */
listed: Array<FileId>, };

/**
 * Which rows to list. It means the same for the calls in memory and for those on file.
 */
export type FeedFilter = { 
/**
 * An id or a name. It alone narrows a page's `counts` and `bars` too.
 */
server: string | null, outcome: Outcome | null, item?: Item, 
/**
 * An id or a label.
 */
buyer?: string, 
/**
 * Shows one caller's repeated 402s for one thing as a single row.
 */
fold?: boolean, 
/**
 * Part of a tool's name or of a buyer, or a call's id.
 */
search: string, };

export type FeedPage = { 
/**
 * Newest first.
 */
rows: Array<FeedRow>, 
/**
 * For `feed_older`. Null at the end.
 */
next: FeedCursor | null, 
/**
 * Exact, however many rows are still held.
 */
counts: OutcomeCounts, 
/**
 * 120 equal spans that end now, oldest first.
 */
bars: Array<OutcomeCounts>, bar_seconds: number, 
/**
 * How many calls since Tollbar started would have a row, but are past `limit` or no longer held.
 * Null where that cannot be known: with an item, a buyer, a search or `until_ms`.
 */
skipped: number | null, 
/**
 * The `seq` of this mode's latest row, whatever the filters.
 */
last_seq: number, };

export type FeedPosition = { "source": "memory", before_seq: number, 
/**
 * The greatest id of a paid call when the first page was read, if memory had one.
 */
last_call: number | null, } | { "source": "file", before: CallCursor, };

export type FeedRow = { 
/**
 * Counts the rows of one mode from when Tollbar started.
 */
seq: number, 
/**
 * Stays the same while 402s fold into the row, and when a pending payment is resolved.
 * A row from the file has a negative one.
 */
id: number, 
/**
 * Set on a row that was read from the ledger. Its `seq` is zero.
 */
on_file?: boolean, 
/**
 * How many calls it stands for: none for a refund. The other fields are those of the latest.
 */
repeats: number, at_ms: number, outcome: Outcome, server: string, server_id: string, server_removed: boolean, kind: ItemKind, name: string, 
/**
 * The buyer's label or id. Null for a caller who has never paid.
 */
buyer: string | null, buyer_id: string | null, 
/**
 * What was charged, or for a 402 what was asked. Negative for a refund.
 */
amount_micros: Micros | null, 
/**
 * `Credit`, `Gifted credit`, `Allowance`, `Earlier call`, `x402` or `MPP`.
 */
paid_by: string | null, wallet: WalletPayment | null, duration_ms: number | null, 
/**
 * The ledger's id, as on the buyer's receipt. A refund has that of its call.
 */
call_id: number | null, 
/**
 * When the owner gave its charge back.
 */
refunded_at_ms: number | null, 
/**
 * Why it failed or was refused, or what is being done about it while it is pending.
 */
reason: string | null, };

export type FeedRows = { 
/**
 * Newest first.
 */
rows: Array<FeedRow>, 
/**
 * Null at the end.
 */
next: FeedCursor | null, };

/**
 * What the owner may see of one stored setting.
 */
export type FieldValue = { name: string, is_stored: boolean, 
/**
 * Null for a field that is never shown.
 */
label: string | null, shown: string | null, 
/**
 * Whether `shown` is only the last characters.
 */
is_ending: boolean, };

export type FieldView = { name: string, label: string, hint: string, hint_when_stored: string, placeholder: string, is_secret: boolean, is_optional: boolean, 
/**
 * Whether the form leaves it empty although a value is stored.
 */
starts_empty: boolean, };

export type Figures = { paid_calls: number, free_calls: number, failed_calls: number, 
/**
 * Everything billed, gifted credit included.
 */
charged_micros: Micros, 
/**
 * The charges of the calls that were refunded in this time, whenever they were sold.
 */
refunded_micros: Micros, 
/**
 * Less refunds.
 */
earned_micros: Micros, 
/**
 * What calls cost the owner, free ones included.
 */
cost_micros: Micros, free_cost_micros: Micros, after_costs_micros: Micros, 
/**
 * The funnel: 402s sent, their links opened, and payments made at those or by wallet.
 */
offers: number, links_opened: number, payments: number, 
/**
 * Null if no call ran.
 */
latency: Latency | null, };

/**
 * A row's id in the ledger.
 */
export type FileId = { "call": number } | { "adjustment": number };

export type FormChoice = { 
/**
 * JSON text.
 */
value: string, label: string, };

export type FormField = { name: string, description: string, required: boolean, kind: FormFieldKind, 
/**
 * Empty unless its kind is `choice`.
 */
choices: Array<FormChoice>, 
/**
 * What the field holds at first: an example or the default.
 */
initial: string, };

/**
 * Only `string` is typed bare. The others hold JSON text, so that a number keeps its digits.
 */
export type FormFieldKind = "string" | "integer" | "number" | "choice" | "json";

/**
 * Which header the tunnel or proxy sets. A caller can forge any other.
 */
export type Forwarding = "none" | "cloudflare" | "forwarded_for";

export type GetBackups = Record<symbol, never>;

export type GetBuyerPage = { mode: Mode, 
/**
 * Part of a name, a buyer's id or a key's id.
 */
search: string, order: BuyerOrder, offset: number, 
/**
 * Up to 500.
 */
limit: number, };

/**
 * Reads every call in the range: about a second for a million.
 */
export type GetBuyerReport = { mode: Mode, range: DateRange, };

export type GetEarnings = { mode: Mode, };

export type GetEarningsReport = { mode: Mode, range: DateRange, };

/**
 * Null until one has been started. The topic `export` says when it has changed.
 */
export type GetExport = Record<symbol, never>;

/**
 * The newest rows. It reads no call from the ledger, so it can be asked for with every change.
 */
export type GetFeed = { mode: Mode, filter: FeedFilter, 
/**
 * The span of `counts` and `bars`, from 120 to 3600. Rows may be older.
 */
window_seconds: number, 
/**
 * Only rows with a greater `seq`; zero for all.
 */
after_seq: number, limit: number, 
/**
 * Shows the feed as it stood at this time, for a paused list.
 */
until_ms?: number, };

export type GetLimits = Record<symbol, never>;

export type GetLogLevel = Record<symbol, never>;

/**
 * The rows after a page: all that are still in memory, and then the paid calls and
 * refunds on file. None of those is listed twice or left out, however many come meanwhile.
 */
export type GetOlderFeed = { mode: Mode, filter: FeedFilter, 
/**
 * The `next` of the page before, which had the same filter.
 */
before: FeedCursor, 
/**
 * How many rows to read from the file, up to 1,000. A search may keep fewer of them.
 */
limit: number, };

export type GetPlan = { server: string, item: Item, };

/**
 * The checkout providers that can be added, in the order in which to show them.
 */
export type GetRailKinds = { mode: Mode, };

/**
 * The server as it would be after the edit: confined, unless the edit says otherwise. Nothing is saved.
 */
export type GetReach = { server: string, edit: ConfinementEdit, };

export type GetSeller = Record<symbol, never>;

export type GetSnippets = { server: string, };

export type GetStatus = Record<symbol, never>;

/**
 * Since midnight on this computer. It is cheap, so it can be asked for with every change.
 */
export type GetToday = { mode: Mode, };

export type GetTrayStatus = Record<symbol, never>;

/**
 * Looks for the clients, which can take a second.
 */
export type GetTunnelChoices = Record<symbol, never>;

export type GetWalletOptions = { mode: Mode, };

/**
 * What a confined server gets beside its runtime and its private folders.
 */
export type GrantsView = { read: Array<string>, write: Array<string>, 
/**
 * Each is `HOST:PORT`.
 */
hosts: Array<string>, network: Network, 
/**
 * Those of `read` and `write` that do not exist now.
 */
missing?: Array<string>, };

/**
 * It holds no secret.
 */
export type ImportCandidate = { 
/**
 * Changes when its entry does.
 */
id: string, 
/**
 * Fit for a URL, and not taken.
 */
name: string, 
/**
 * What the name would be if it were not taken.
 */
own_name: string, command: string | null, args: Array<string>, command_line: string | null, 
/**
 * Without its query, and with `[secret]` for a key in its path.
 */
url: string | null, cwd: string | null, env_names: Array<string>, header_names: Array<string>, 
/**
 * The variables whose values the entry states itself. Those of the others come from `variables`.
 */
stated_env: Array<VariableView>, stated_headers: Array<string>, 
/**
 * What the owner is asked for.
 */
variables: Array<ImportVariable>, 
/**
 * Why it should not be ticked at first: it is turned off there, or is here already.
 */
skip_reason: string | null, notes: Array<string>, };

export type ImportFailure = { id: string, error: ApiError, };

export type ImportGroup = { 
/**
 * `Claude Desktop`, a file's name, or `Pasted text`.
 */
source: string, path: string | null, servers: Array<ImportCandidate>, problems: Array<string>, };

export type ImportOrigin = { "type": "installed", project: string | null, } | { "type": "path", path: string, } | { "type": "upload", name: string, bytes: Array<number>, } | { "type": "text", text: string, };

export type ImportPick = { id: string, name: string, 
/**
 * For its `variables`. Others are not read.
 */
values: { [key in string]: string }, 
/**
 * A command line or a URL, typed over the entry's.
 */
line: string | null, 
/**
 * What else the owner typed over, added or removed.
 */
edit: SourceEdit, options: ServerOptions, };

export type ImportPreview = { 
/**
 * One for each file that has a server or a problem.
 */
groups: Array<ImportGroup>, };

/**
 * Reads the origin again, and saves the chosen servers stopped. One that fails leaves the others saved.
 */
export type ImportSave = { origin: ImportOrigin, picks: Array<ImportPick>, };

export type ImportScan = { origin: ImportOrigin, };

export type ImportVariable = { name: string, description: string | null, 
/**
 * False if it has a default, or may stay unset.
 */
required: boolean, 
/**
 * Without a value, it is not set at all.
 */
may_stay_unset: boolean, secret: boolean, };

export type Imported = { servers: Array<ServerView>, failures: Array<ImportFailure>, };

export type InflowKind = "payment" | "refund" | "wallet_call";

/**
 * The movements that add up to what was received.
 */
export type InflowList = { mode: Mode, range: DateRange, rail: string | null, as_of?: AsOf, 
/**
 * The `next` of the page before.
 */
before: number | null, 
/**
 * Up to 1,000.
 */
limit: number, };

export type InflowPage = { 
/**
 * Newest first.
 */
inflows: Array<InflowView>, next: number | null, };

export type InflowView = { id: number, at_ms: number, kind: InflowKind, rail: string, 
/**
 * The provider's id of the payment, or a wallet's transaction.
 */
reference: string, buyer: string, buyer_label: string | null, 
/**
 * Negative for a refund.
 */
amount_micros: Micros, };

/**
 * What buyers' clients are told about the server when they connect.
 */
export type InstructionsChoice = { "type": "own" } | { "type": "text", text: string, };

export type InstructionsView = { 
/**
 * As the server wrote them, with secrets masked.
 */
own: string | null, 
/**
 * What buyers get.
 */
sent: string | null, is_replaced: boolean, };

export type Isolation = "shared" | "exclusive" | "per-buyer";

export type IssuedKey = { 
/**
 * Shown this once: only its hash is stored.
 */
key: string, key_id: string, buyer: string, };

export type Item = { kind: ItemKind, name: string, };

export type ItemEditView = { item: Item, 
/**
 * Both in words.
 */
before: string, after: string, };

export type ItemFigures = { kind: ItemKind, name: string, figures: Figures, server: string, server_id: string, server_removed: boolean, };

/**
 * Links and references hold a variant's position, so new kinds go at the end.
 */
export type ItemKind = "tool" | "resource" | "template" | "prompt";

export type ItemView = { kind: ItemKind, name: string, description: string, 
/**
 * What `try_call` takes, as a JSON Schema: a tool's own, or one made from a prompt's arguments
 * or a template's URI.
 */
input_schema: unknown, 
/**
 * The base price.
 */
price: Price, rules: number, free_per_day: number, 
/**
 * The whole plan in words.
 */
summary: string, 
/**
 * It appeared after the server was added, and the owner has not yet priced or hidden it.
 */
is_new: boolean, 
/**
 * Its schema is not the one it was priced with. Saving its plan clears this.
 */
schema_changed: boolean, 
/**
 * Its plan no longer fits its schema, so it is not sold until the plan is mended.
 */
paused: boolean, 
/**
 * Why it is paused, or which defaults of its priced arguments have changed.
 */
schema_detail: string | null, 
/**
 * Always null, since a change of schema raises no price. It stays for programs that read it.
 */
dearest_micros: Micros | null, 
/**
 * Set when the mode takes wallets, and the price is above what some of them pay by default.
 */
wallet_note: string | null, day: DayFigures, };

export type KeyCreate = { mode: Mode, 
/**
 * The name of a new buyer. With `buyer` it is not read.
 */
label: string, 
/**
 * Gives the key to this buyer instead of a new one.
 */
buyer?: string, 
/**
 * Credit to give, as typed. It never counts as earned.
 */
credit: string | null, 
/**
 * As in `buyer_set`.
 */
discount?: string, 
/**
 * The only servers that the key may call. Empty means every server that is not private.
 */
servers: Array<string>, };

export type KeyOrigin = "owner" | "checkout" | "wallet";

export type KeyRevoke = { mode: Mode, key_id: string, };

/**
 * Revokes a key, and gives its buyer a new one with the same rights.
 */
export type KeyRotate = { mode: Mode, key_id: string, };

export type KeyView = { key_id: string, origin: KeyOrigin, revoked: boolean, 
/**
 * The names of the only servers that it may call; empty for no limit.
 */
servers: Array<string>, 
/**
 * The apps that have signed in with it, last used first.
 */
connections: Array<ConnectionView>, };

/**
 * All that the window needs for a provider's card and form.
 */
export type KindView = { kind: string, 
/**
 * What sentences call it.
 */
brand: string, title: string, about: string, 
/**
 * Whether Tollbar holds a key with which to ask it what has happened.
 */
can_be_asked: boolean, fields: Array<FieldView>, };

/**
 * How long the server took.
 */
export type Latency = { mean_ms: number, 
/**
 * Half of the calls took no longer: 10, 30, 100, 300, 1000, 3000 or 10000. Null for more than that.
 */
half_within_ms: number | null, 
/**
 * The same for 95% of them.
 */
most_within_ms: number | null, };

/**
 * For each buyer, and for each address of callers who have never paid.
 */
export type Limits = { free_per_minute: number, 
/**
 * For free calls, and again for paid ones, where each that succeeds earns one back.
 */
failed_per_minute: number, at_once: number, stranger_at_once: number, };

/**
 * What is left out stays as it is, and an empty text restores the default. All are as typed.
 */
export type LimitsSet = { free_per_minute?: string, failed_per_minute?: string, 
/**
 * At least 64.
 */
at_once?: string, stranger_at_once?: string, };

export type LocalListener = { port: number, 
/**
 * `http://127.0.0.1:8402`
 */
url: string, listening: boolean, 
/**
 * Why it is not listening, with the fix.
 */
problem: ApiError | null, };

export type LogLevel = "warn" | "info" | "debug";

/**
 * Applies at once, and to later starts.
 */
export type LogLevelSet = { level: LogLevel, };

export type LogLine = { at_ms: number, source: LogSource, text: string, };

export type LogSource = "stderr" | "stdout" | "tollbar" | "sandbox";

export type Margin = { price_micros: Micros, 
/**
 * Negative when the price is below the cost.
 */
percent: number, };

/**
 * One secret that a server has tried to send to buyers since it was launched, and one place where it did.
 */
export type MaskedSecret = { 
/**
 * The variable, header or part of the URL that holds it.
 */
name: string, 
/**
 * A tool's or prompt's name, a URI, or the listings.
 */
found_in: string, first_ms: number, };

/**
 * An amount in millionths of a US dollar.
 *
 * The operators are checked in every build: they panic rather than wrap. Amounts that enter from
 * outside are at most [`Micros::MAX`], some nine thousand times less than what would overflow.
 */
export type Micros = number;

export type MissingGrants = { allow_read: Array<string>, allow_write: Array<string>, allow_hosts: Array<string>, };

export type Mode = "test" | "live";

export type Network = "none" | "internet";

export type NetworkOption = { 
/**
 * `eip155:8453`
 */
id: string, name: string, 
/**
 * The public node that is used unless the owner gives another.
 */
rpc_url: string, };

export type Operator = "<" | "<=" | ">" | ">=" | "=" | "!=";

export type Outcome = "paid" | "free" | "payment_required" | "failed" | "refused" | "pending" | "refund";

export type OutcomeCounts = { paid: number, free: number, payment_required: number, failed: number, refused: number, pending: number, };

/**
 * Why nothing is sold.
 */
export type Pause = { moved: boolean, since_ms: number, 
/**
 * Some sentences: the gap, what has been caught up, and what to do.
 */
explanation: string, };

/**
 * Credits a held payment to its buyer.
 */
export type PaymentAccept = { mode: Mode, id: number, 
/**
 * In dollars, as typed. Null means what was collected, which must then be in dollars.
 */
amount: string | null, };

/**
 * The last 1,000, newest first.
 */
export type PaymentList = { mode: Mode, buyer?: string, };

/**
 * Sends money back through the rail, and takes the credit back. Credit that was spent becomes debt.
 */
export type PaymentRefund = { mode: Mode, id: number, part: RefundPart, 
/**
 * Any command may carry one. A refund's is kept on disk, so its repeat is known after a restart too.
 */
action_token?: string, };

export type PaymentView = { id: number, at_ms: number, rail: string, 
/**
 * The provider's id.
 */
payment_id: string, buyer: string, buyer_label: string | null, currency: string, expected_micros: Micros, collected_micros: Micros, 
/**
 * Null while the payment is held.
 */
credited_micros: Micros | null, 
/**
 * Refunds in another currency than the payment's, which took no credit back.
 */
odd_refunds: number, 
/**
 * What its refunds and disputes stand at.
 */
refunded_micros: Micros, disputed: boolean, 
/**
 * What the provider kept, once that is known.
 */
fee_micros: Micros | null, 
/**
 * What `payment_refund` can still give back. Zero where Tollbar cannot refund through the rail.
 */
refundable_micros: Micros, 
/**
 * The part of that which the buyer has not spent, in whole cents for a card.
 */
unspent_micros: Micros, };

/**
 * What is left out stays as it is. The parts are those of a [`PlanDraft`].
 */
export type PlanChange = { base?: PriceDraft, rules?: RulesChange, free_per_day?: string, cost?: string, };

export type PlanDraft = { 
/**
 * For calls that match no rule.
 */
base: PriceDraft, 
/**
 * The first match wins.
 */
rules: Array<RuleDraft>, 
/**
 * How many base-price calls a day each buyer gets free. Empty means none.
 */
free_per_day: string, 
/**
 * What one call costs the owner. Empty means nothing.
 */
cost: string, };

export type PlanEffect = { summary: string, wallet_note: string | null, 
/**
 * For each different price above zero, cheapest first. Empty without a cost.
 */
margins: Array<Margin>, replay: Replay, };

/**
 * What a call would cost a buyer with no discount and no free calls left. Arguments that the
 * gateway would refuse fail with its reason.
 */
export type PlanQuote = { server: string, item: Item, 
/**
 * Null means the plan in force.
 */
draft: PlanDraft | null, 
/**
 * A JSON object, as text.
 */
arguments: string, };

/**
 * Makes the same change to each item's plan, for all of them or for none. An error names its `field`.
 * A change with nothing in it accepts the items' present schemas.
 */
export type PlanSet = { server: string, 
/**
 * Null means everything that the server offers now.
 */
items: Array<Item> | null, change: PlanChange, };

/**
 * Fails as `plan_set` would, and saves nothing.
 */
export type PlanTry = { server: string, item: Item, draft: PlanDraft, 
/**
 * An IANA name. Null means this computer's.
 */
time_zone: string | null, };

export type PlanView = { draft: PlanDraft, 
/**
 * `20 free a day, then $0.002 per call; $0.05 when limit > 100.`
 */
summary: string, 
/**
 * What rules can read. Resources and templates have none.
 */
arguments: Array<ArgumentView>, 
/**
 * What a trial call takes.
 */
form: Array<FormField>, };

/**
 * Moves the local listener, now and for later starts.
 */
export type PortSet = { port: number, };

export type Price = { "access": "hidden" } | { "access": "free" } | { "access": "paid", price_micros: Micros, } | { "access": "per_unit", price_micros: Micros, argument: string, floor_micros: Micros, ceiling_micros: Micros, };

export type PriceChange = { 
/**
 * For `price_undo`. Null if nothing changed.
 */
id: number | null, wallet_note: string | null, 
/**
 * The first item's base price, and its whole plan in words.
 */
price: Price, summary: string, items: Array<Item>, 
/**
 * Pricing all that a server offers shares its log messages too.
 */
began_sharing_logs: boolean, };

export type PriceDraft = { 
/**
 * An amount or `free`; for a base price also `hidden`.
 */
amount: string, 
/**
 * Makes the amount that of one unit.
 */
per_unit: UnitDraft | null, };

export type PriceEditView = { id: number, at_ms: number, 
/**
 * Set when this change undid another.
 */
undoes: number | null, 
/**
 * False once any of its items has another plan than this change gave it.
 */
can_undo: boolean, items: Array<ItemEditView>, };

export type PriceEffect = { wallet_note: string | null, price: Price, 
/**
 * Answered calls in the last 24 hours, and what they would have cost with this base price.
 */
calls: number, would_charge_micros: Micros, };

/**
 * The last 100 changes, newest first.
 */
export type PriceHistory = { server: string, 
/**
 * Only the changes to this one.
 */
item: Item | null, };

export type PriceList = { server: string, };

/**
 * Reads a price as `price_set` would, and saves nothing.
 */
export type PricePreview = { server: string, item: Item, price: string, };

/**
 * Sets the base price, as one change. Rules, allowance and cost stay.
 */
export type PriceSet = { server: string, 
/**
 * Null sets everything that the server offers now.
 */
items: Array<Item> | null, 
/**
 * As typed: an amount, `free` or `hidden`.
 */
price: string, };

export type PriceSheet = { items: Array<ItemView>, 
/**
 * The sum over all items.
 */
day: DayFigures, 
/**
 * Since midnight UTC: what counts against the server's two caps on free calls.
 */
free_cost_today_micros: Micros, stranger_calls_today: number, };

/**
 * Returns the change that this makes.
 */
export type PriceUndo = { server: string, 
/**
 * Null means the latest that has not been undone, so repeating it goes further back.
 */
id: number | null, };

/**
 * A checkout provider that is set up.
 */
export type ProviderView = { kind: string, brand: string, 
/**
 * How it is set up, in a phrase.
 */
summary: string, fields: Array<FieldValue>, 
/**
 * Where it sends events, or where the owner's own endpoint must point.
 */
webhook_url: string, 
/**
 * Null for a provider that cannot be asked.
 */
sync: SyncView | null, };

export type PublicListener = { 
/**
 * `https://mcp.example.com`
 */
address: string, 
/**
 * The loopback port that the tunnel or proxy must point at.
 */
port: number, forwarding: Forwarding, 
/**
 * Null for an address that the owner has.
 */
tunnel: TunnelView | null, 
/**
 * A second host name that leads to the same port, and that apps sign in at.
 */
sign_in_address: string | null, listening: boolean, problem: ApiError | null, };

/**
 * Ends any tunnel.
 */
export type PublishAddress = { address: string, 
/**
 * Null keeps the current port, at first 8403. Zero picks a free one.
 */
port: number | null, 
/**
 * Left out, it stays as it is while the address does, and is otherwise `none`.
 */
forwarding?: Forwarding, };

/**
 * Refused unless the server is set up so that what it remembers of one buyer cannot reach another.
 * It is restarted confined, and published only if that works.
 */
export type PublishServer = { server: string, remembers: Remembers, 
/**
 * Any level below `full` needs its `accept`.
 */
confinement?: ConfinementEdit, };

/**
 * The address must lead to the public listener already. Null goes back to signing in at the public address.
 */
export type PublishSignInAddress = { address: string | null, };

/**
 * Returns once it is connected, within 45 seconds. If it cannot connect, what was there before stays.
 */
export type PublishTunnel = { tunnel: Tunnel, 
/**
 * The loopback port behind it. Null keeps the current one, at first 8403.
 */
port: number | null, };

export type QuoteView = { price_micros: Micros, reason: string, 
/**
 * The rule that applies, from 0. Null for the base price.
 */
rule: number | null, };

/**
 * Adds a checkout provider or replaces all of its settings, once it has accepted them. Where it can,
 * Tollbar registers a webhook endpoint of its own at the public address.
 */
export type RailAdd = { mode: Mode, kind: string, 
/**
 * By field name, secrets included. An empty one counts as left out, and no earlier value is kept.
 */
values: { [key in string]: string }, };

/**
 * Adds the wallet rail or replaces it, once the facilitator and the node have both been asked
 * about the network. That can take some seconds.
 */
export type RailAddWallet = { mode: Mode, 
/**
 * An id or a name. Null keeps the stored one, or means the mode's default.
 */
network: string | null, pay_to: string, 
/**
 * A preset's name, or a URL. Null keeps the stored one, or means the default. With a new key, null means
 * that key's own facilitator, and is refused if the rail has another.
 */
facilitator: string | null, 
/**
 * Secret. Null keeps the stored one while the network stays the same; empty means the public node.
 */
rpc_url: string | null, 
/**
 * Secret: Coinbase's key file, or the key's id and secret with a space between. Null keeps the
 * stored one while the facilitator stays the same.
 */
coinbase_key: string | null, 
/**
 * Secret: a PayAI key's id and secret, with a space between. It is kept as Coinbase's is; empty removes it.
 */
payai_key?: string, 
/**
 * Lets facilitators list published tools in their directories.
 */
bazaar: boolean, };

/**
 * Reads what providers have reported since the last time, and mends their webhook endpoints.
 */
export type RailCheck = { mode: Mode, 
/**
 * Left out, it means each one that can be asked.
 */
kind?: string, };

export type RailFigures = { 
/**
 * A provider's name, `wallet` or `test`.
 */
rail: string, payments: number, 
/**
 * Less refunds.
 */
received_micros: Micros, refunded_micros: Micros, fees_micros: Micros, };

export type RailList = { mode: Mode, };

/**
 * Refused while a settlement is pending.
 */
export type RailRemoveWallet = { mode: Mode, };

export type RailView = { "rail": "provider" } & ProviderView | { "rail": "wallet" } & WalletView;

export type Reach = { level: ConfinementLevel, 
/**
 * False for a server on the public internet.
 */
runs_here: boolean, 
/**
 * Whether it is published only with `accept`.
 */
needs_consent: boolean, 
/**
 * Why the level is not `full`.
 */
reason: string | null, 
/**
 * Sentences about what the level leaves open.
 */
stays_open: Array<string>, 
/**
 * Null where nothing would enforce them.
 */
grants: GrantsView | null, cautions: Array<CautionView>, };

export type RefundPart = "all_if_unspent" | "unspent" | "all" | { "amount": string };

export type RefusedView = { destination: string, at_ms: number, };

export type Remedy = { "type": "choose_tunnel" } | { "type": "publish_server", server: string | null, } | { "type": "open_server", server: string, } | { "type": "open_payments" } | { "type": "check_stripe" } | { "type": "back_up" } | { "type": "resume" };

/**
 * What a server remembers between calls, and where.
 */
export type Remembers = "nothing" | "in_memory" | "in_files" | "elsewhere";

/**
 * What past calls would have been charged, had they all been made just the same.
 */
export type Replay = { source: ReplaySource, calls: number, 
/**
 * Calls of the last seven days that could not be tried.
 */
left_out: number, 
/**
 * Says which calls were tried, and that the same demand is assumed.
 */
caveat: string, 
/**
 * One for each rule in order, one for the base price, and a last one for calls that are free to their buyer.
 */
lines: Array<ReplayLine>, 
/**
 * Seven, oldest first.
 */
days: Array<ReplayDay>, would_charge_micros: Micros, 
/**
 * What the same calls were really charged.
 */
charged_micros: Micros, cost_micros: Micros, 
/**
 * The part of the cost that goes to free calls.
 */
free_cost_micros: Micros, profit_micros: Micros, };

export type ReplayDay = { 
/**
 * `2027-01-31`
 */
date: string, 
/**
 * One amount for each of `lines`.
 */
series_micros: Array<Micros>, };

export type ReplayLine = { label: string, calls: number, would_charge_micros: Micros, };

export type ReplaySource = "week" | "feed";

/**
 * Verifies the file, and only then replaces the data folder's contents. A window that is serving stops
 * for it and starts again; it also works while the folder cannot be opened. It is refused while another
 * process is serving.
 */
export type Restore = { path: string, 
/**
 * Null tries the passphrase of this folder's daily backups.
 */
passphrase: string | null, };

export type Restored = { backup_at_ms: number, 
/**
 * Where what was replaced is kept.
 */
kept_at: string | null, 
/**
 * Null after a move, which leaves no gap.
 */
pause: Pause | null, 
/**
 * What has to be entered again.
 */
left_out: Array<string>, };

/**
 * Reads what providers have reported since the backup, then sells again. If one cannot be read, or the
 * folder has been moved, it is refused unless forced.
 */
export type Resume = { force: boolean, };

export type RowType = "call" | "call_refund" | "payment_refund" | "debt_repaid";

export type RuleDraft = { 
/**
 * All of them must hold.
 */
when: Array<Condition>, price: PriceDraft, };

export type RulesChange = { "type": "put", rule: RuleDraft, last: boolean, } | { "type": "remove", number: number, } | { "type": "replace", before: Array<RuleDraft>, after: Array<RuleDraft>, };

/**
 * Reads the whole ledger, so it takes seconds on a large one.
 */
export type RunAudit = { mode: Mode, };

/**
 * Asks the public address and the live rails, so it takes up to 15 seconds.
 */
export type RunDoctor = { 
/**
 * Null means every published server.
 */
server: string | null, };

/**
 * The figures that are known for each buyer. The cost leaves out free calls.
 */
export type Sales = { paid_calls: number, charged_micros: Micros, refunded_micros: Micros, earned_micros: Micros, cost_micros: Micros, };

export type SampleView = { name: string, description: string, };

/**
 * What is left out stays as it is, and an empty text clears its field.
 */
export type SellerSet = { name?: string, tagline?: string, 
/**
 * An email address or a web address.
 */
contact?: string, terms?: string, 
/**
 * From one to five amounts of credit to offer, as typed.
 */
amounts?: Array<string>, };

export type SellerView = { name: string | null, tagline: string | null, contact_url: string | null, terms_url: string | null, amounts_micros: Array<Micros>, };

/**
 * Returns once what the server offers is known. If it cannot start, nothing is saved.
 */
export type ServerAdd = { name: string, source: Source, options: ServerOptions, };

export type ServerFigures = { figures: Figures, server: string, server_id: string, server_removed: boolean, };

export type ServerList = Record<symbol, never>;

export type ServerLogs = { server: string, };

export type ServerMode = { server: string, mode: Mode, };

/**
 * What is left out stays as it is, or takes its default.
 */
export type ServerOptions = { 
/**
 * 120 by default.
 */
timeout_seconds?: number, private?: boolean, isolation?: Isolation, 
/**
 * By default 4 for an exclusive server and 16 for a per-buyer one.
 */
max_processes?: number, 
/**
 * How long such a process lives without a call: 600 by default.
 */
idle_seconds?: number, 
/**
 * How many allowance calls a day all who have never paid get together: 10,000 by default.
 */
stranger_calls_per_day?: number, 
/**
 * The most that free calls may cost the owner in a day, as typed. Empty means no cap.
 */
free_cost_cap?: string, 
/**
 * Whether callers who ask get the server's log messages. Off until this is set, or all items are priced at once.
 */
share_logs?: boolean, instructions?: InstructionsChoice, confinement?: ConfinementEdit, };

/**
 * Forgets the server and its prices. Its sales stay in the ledger, and its buyers' folders and private home on disk.
 */
export type ServerRemove = { server: string, };

export type ServerShow = { server: string, };

export type ServerStart = { server: string, };

export type ServerState = "stopped" | "starting" | "running" | "crashed";

export type ServerStop = { server: string, };

/**
 * A change to the source or to the processes is launched first, and saved only if it starts.
 */
export type ServerUpdate = { server: string, 
/**
 * Null keeps it.
 */
source: Source | null, options: ServerOptions, };

export type ServerView = { id: string, name: string, state: ServerState, 
/**
 * When it entered that state.
 */
since_ms: number, 
/**
 * Why it last failed or crashed, ending with the last lines of its stderr.
 */
problem: string | null, mode: Mode, 
/**
 * Where buyers on this computer call it.
 */
url: string, 
/**
 * Where everyone else does, once it is published and there is a public address.
 */
public_url: string | null, 
/**
 * Where apps sign in to it: public if it can be, else local. Null behind a quick tunnel.
 */
sign_in_url: string | null, 
/**
 * The page where people buy a key, if the server has one: public if it can be, else local.
 */
storefront_url: string | null, published: boolean, 
/**
 * What the owner said when publishing it.
 */
remembers: Remembers | null, 
/**
 * What is really enforced. For a server that is not running, what a start would get.
 */
confinement: ConfinementLevel, 
/**
 * Whether it is set to run as confined as it can be.
 */
confined: boolean, 
/**
 * Null unless they are enforced.
 */
grants: GrantsView | null, 
/**
 * Set while it is published with consent to less than `full`.
 */
accepted_confinement: ConfinementLevel | null, 
/**
 * The destinations that it was lately refused, newest first.
 */
refused: Array<RefusedView>, private: boolean, stranger_calls_per_day: number, free_cost_cap_micros: Micros | null, 
/**
 * Whether callers who ask get its log messages, and whether it can send them any.
 */
shares_logs: boolean, has_logs: boolean, instructions: InstructionsView, 
/**
 * The secrets that it has tried to send to buyers since it was launched.
 */
masked_secrets: Array<MaskedSecret>, sample: string | null, 
/**
 * Null for a sample or a remote server.
 */
command: string | null, 
/**
 * A secret stands here as `{env:NAME}`.
 */
args: Array<string>, 
/**
 * The command and its arguments as one line that `command_line_read` splits the same way.
 */
command_line: string | null, env_names: Array<string>, variables: Array<VariableView>, cwd: string | null, timeout_seconds: number, 
/**
 * Where Tollbar connects to it, without the query, and with `[secret]` for a key in the path.
 */
endpoint_url: string | null, header_names: Array<string>, 
/**
 * The protocol revision that it last spoke with Tollbar.
 */
revision: string | null, isolation: Isolation, max_processes: number, idle_seconds: number, 
/**
 * How many processes take calls now, beside the one that lists what it offers.
 */
pooled_processes: number, 
/**
 * Whether its arguments or variables hold `{buyer_dir}`.
 */
uses_buyer_dir: boolean, tools: number, resources: number, templates: number, prompts: number, 
/**
 * How many of the things it offers are new, or have changed their schema.
 */
flagged: number, 
/**
 * How many of the things it offers have a price above zero.
 */
priced: number, 
/**
 * False in live mode until a rail is added: buyers then have no way to pay.
 */
payable: boolean, };

/**
 * Looks at the pending settlements and the facilitator now, instead of at the next turn, and lists the
 * settlements as above.
 */
export type SettlementCheck = { mode: Mode, };

/**
 * Every pending settlement, and the last 100 of the others. Newest first.
 */
export type SettlementList = { mode: Mode, };

export type SettlementState = "pending" | "settled" | "rejected";

export type SettlementView = { id: number, at_ms: number, state: SettlementState, amount_micros: Micros, 
/**
 * `server/name`, with a mark on a removed server, or null for a purchase of credit.
 */
sold: string | null, 
/**
 * The buyer's name, unless that is only the wallet's address.
 */
buyer_label: string | null, wallet: WalletPayment, 
/**
 * For a pending one, what is known and what is being done. For a rejected one, why.
 */
note: string | null, };

export type Snippet = { client: string, 
/**
 * Where it goes.
 */
hint: string, text: string, };

export type Snippets = { 
/**
 * The public URL if the server has one, else the local one.
 */
url: string, 
/**
 * The same for apps that sign in. Null behind a quick tunnel.
 */
sign_in_url: string | null, 
/**
 * Those that sign in come first. The others have `YOUR_KEY` for the key. Wallets are among them if the server's mode takes those.
 */
snippets: Array<Snippet>, 
/**
 * For the MCP registry. Null unless the server is published at a lasting https address.
 */
server_json: string | null, };

export type Source = { "type": "command", command: string, args: Array<string>, env: { [key in string]: string }, 
/**
 * True makes a variable secret, and false plain. One that is left out gets its default.
 */
secret: { [key in string]: boolean }, 
/**
 * Null means the home folder.
 */
cwd: string | null, 
/**
 * The `PATH` of the terminal that adds the server. The window sends null.
 */
search_path: string | null, 
/**
 * Where the command listens, if it does not speak on stdio. `{port}` stands for a free port.
 */
endpoint: Endpoint | null, } | { "type": "remote", endpoint: Endpoint, } | { "type": "sample", sample: string, } | { "type": "edit" } & SourceEdit;

/**
 * What is left out stays as it is, so edits of different parts never undo each other.
 */
export type SourceEdit = { 
/**
 * The program and its arguments. None at all leaves a remote server.
 */
command?: Array<string>, 
/**
 * A null value removes the variable.
 */
env: { [key in string]: string | null }, 
/**
 * True makes a variable secret, and false plain.
 */
secret: { [key in string]: boolean }, 
/**
 * Empty means the home folder.
 */
cwd?: string, 
/**
 * Empty means that the command speaks on stdio.
 */
url?: string, 
/**
 * A null value removes the header.
 */
headers: { [key in string]: string | null }, };

export type SshTunnel = { 
/**
 * `user@host`, or a name from the SSH configuration.
 */
destination: string, 
/**
 * What buyers use: the host's TLS proxy, which passes requests on to `remote_port`.
 */
address: string, remote_port: number, ssh_port: number | null, 
/**
 * Full paths of a private key, and of a configuration file to use in place of `~/.ssh/config`.
 */
identity_file: string | null, config_file: string | null, 
/**
 * What the host's proxy sets.
 */
forwarding: Forwarding, };

export type Status = { version: string, data_dir: string, local: LocalListener, 
/**
 * Null until the owner sets a public address.
 */
public: PublicListener | null, pause: Pause | null, 
/**
 * Set while a ledger cannot be written.
 */
ledger_problem: ApiError | null, 
/**
 * Set while a facilitator settles nothing, so that wallets cannot pay.
 */
wallet_problem: ApiError | null, catalog_warnings: Array<CatalogWarning>, confinement_notices: Array<ConfinementNotice>, samples: Array<SampleView>, };

/**
 * Hours for one day, days for up to 100, then weeks from Monday, and months beyond a year.
 */
export type Step = "hour" | "day" | "week" | "month";

export type StoryStep = { kind: StoryStepKind, at_ms: number, title: string, detail: string, };

export type StoryStepKind = "offer" | "link" | "webhook" | "asked" | "retry" | "ran" | "wallet" | "pending" | "charged" | "refunded" | "failed";

/**
 * How well Tollbar is keeping up with a provider.
 */
export type SyncView = { webhooks: WebhookSource, 
/**
 * Until when all of its events have been read.
 */
caught_up_ms: number | null, 
/**
 * What last went wrong in talking to it, until something goes right.
 */
problem: string | null, };

export type Today = { earned_micros: Micros, paid_calls: number, };

/**
 * A kind of data that has changed, so that whoever shows it reads it again.
 */
export type Topic = "setup" | "logs" | "feed" | "money" | "export";

export type TrayStatus = { 
/**
 * Live once any server is.
 */
mode: Mode, earned_today_micros: Micros, 
/**
 * Each stays until it is dealt with.
 */
attention: Array<Alert>, 
/**
 * The latest event of each subject. It is news when its stamp changes.
 */
events: Array<Alert>, options: DesktopOptions, };

export type Trial = { 
/**
 * In order. If the trial failed, the last step is the one that did.
 */
steps: Array<TrialStep>, succeeded: boolean, 
/**
 * The text of the answer.
 */
result: string | null, charged_micros: Micros, };

export type TrialStep = { kind: TrialStepKind, ok: boolean, title: string, detail: string, duration_ms: number, };

export type TrialStepKind = "call" | "offer" | "pay" | "webhook" | "gift" | "retry";

export type TryCall = { server: string, item: Item, 
/**
 * A JSON object, as text, so that large numbers keep their digits.
 */
arguments: string, };

/**
 * Each runs the owner's own client. A token is secret; null keeps the stored one.
 */
export type Tunnel = { "kind": "cloudflare_quick" } | { "kind": "cloudflare", hostname: string, token: string | null, } | { "kind": "tailscale" } | { "kind": "ngrok", domain: string | null, token: string | null, } | { "kind": "ssh" } & SshTunnel;

export type TunnelChoice = { 
/**
 * As in `Tunnel`.
 */
kind: string, title: string, installed: boolean, how_to_install: string, 
/**
 * To be shown where it is chosen.
 */
limits: Array<string>, };

export type TunnelLogs = Record<symbol, never>;

export type TunnelState = "stopped" | "connecting" | "connected" | "reconnecting";

export type TunnelView = { 
/**
 * Without its token.
 */
tunnel: Tunnel, state: TunnelState, since_ms: number, 
/**
 * Why it is not connected, with the fix.
 */
problem: ApiError | null, };

export type UnitDraft = { 
/**
 * A number counts as its value, rounded up; a list as its items; a text as its characters.
 */
argument: string, 
/**
 * The least that a call costs. Empty means one unit.
 */
floor: string, 
/**
 * The most that a call costs.
 */
ceiling: string, };

export type UnpublishAddress = Record<symbol, never>;

/**
 * It stays confined, since what it has stored is in its private home.
 */
export type UnpublishServer = { server: string, };

export type ValueKind = "number" | "text" | "boolean" | "list";

/**
 * Asks whether this value would be secret if the owner did not say.
 */
export type VariableIsSecret = { 
/**
 * The server that it is for, if that is saved already.
 */
server: string | null, name: string, value: string, };

export type VariableView = { name: string, secret: boolean, 
/**
 * Null for a secret, which never leaves the engine.
 */
value: string | null, };

/**
 * The first of each list is the default.
 */
export type WalletOptions = { networks: Array<NetworkOption>, facilitators: Array<FacilitatorOption>, };

export type WalletPayment = { 
/**
 * `x402` or `MPP`.
 */
protocol: string, 
/**
 * On a failed call this is only what the request claimed.
 */
payer: string, transaction: string | null, 
/**
 * The transaction on a block explorer. A link with `target="_blank"` opens it in the browser.
 */
explorer_url: string | null, };

export type WalletView = { network: string, network_name: string, pay_to: string, facilitator_url: string, 
/**
 * Only its scheme and host, since the rest may hold a key. Null for the public node.
 */
rpc_origin: string | null, has_coinbase_key: boolean, has_payai_key: boolean, bazaar: boolean, 
/**
 * The least that the facilitator settles. A cheaper call is sold for credit only.
 */
minimum_micros: Micros, 
/**
 * Why wallets cannot pay.
 */
problem: ApiError | null, };

/**
 * Since Tollbar started. Newest first.
 */
export type WebhookList = { mode: Mode, };

export type WebhookSource = "registered" | "pasted" | "none";

export type WebhookView = { at_ms: number, rail: string, accepted: boolean, 
/**
 * What was done, in a word such as `credited` or `duplicate`; or why it was refused.
 */
outcome: string, };

export type Commands = {
  status: { input: GetStatus; output: Status };
  port_set: { input: PortSet; output: Status };
  publish_address: { input: PublishAddress; output: PublicListener };
  unpublish_address: { input: UnpublishAddress; output: null };
  tunnel_choices: { input: GetTunnelChoices; output: Array<TunnelChoice> };
  publish_sign_in_address: { input: PublishSignInAddress; output: PublicListener };
  publish_tunnel: { input: PublishTunnel; output: PublicListener };
  tunnel_logs: { input: TunnelLogs; output: Array<LogLine> };
  snippets: { input: GetSnippets; output: Snippets };
  doctor: { input: RunDoctor; output: Checkup };
  publish_server: { input: PublishServer; output: ServerView };
  unpublish_server: { input: UnpublishServer; output: ServerView };
  server_reach: { input: GetReach; output: Reach };
  confinement_dismiss: { input: ConfinementDismiss; output: ServerView };
  command_line_read: { input: CommandLineRead; output: CommandLine };
  variable_is_secret: { input: VariableIsSecret; output: boolean };
  server_list: { input: ServerList; output: Array<ServerView> };
  server_show: { input: ServerShow; output: ServerView };
  server_add: { input: ServerAdd; output: ServerView };
  server_update: { input: ServerUpdate; output: ServerView };
  server_start: { input: ServerStart; output: ServerView };
  server_stop: { input: ServerStop; output: ServerView };
  server_mode: { input: ServerMode; output: ServerView };
  server_remove: { input: ServerRemove; output: null };
  server_logs: { input: ServerLogs; output: Array<LogLine> };
  backup: { input: Backup; output: BackupMade };
  backups: { input: GetBackups; output: BackupsView };
  backups_set: { input: BackupsSet; output: BackupsView };
  restore: { input: Restore; output: Restored };
  resume: { input: Resume; output: null };
  tray_status: { input: GetTrayStatus; output: TrayStatus };
  desktop_set: { input: DesktopSet; output: null };
  log_level: { input: GetLogLevel; output: LogLevel };
  log_level_set: { input: LogLevelSet; output: LogLevel };
  import_scan: { input: ImportScan; output: ImportPreview };
  import_save: { input: ImportSave; output: Imported };
  env_read: { input: EnvRead; output: { [key in string]: string } };
  amount_read: { input: AmountRead; output: Micros };
  price_list: { input: PriceList; output: PriceSheet };
  price_set: { input: PriceSet; output: PriceChange };
  price_preview: { input: PricePreview; output: PriceEffect };
  plan: { input: GetPlan; output: PlanView };
  plan_set: { input: PlanSet; output: PriceChange };
  plan_try: { input: PlanTry; output: PlanEffect };
  plan_quote: { input: PlanQuote; output: QuoteView };
  price_history: { input: PriceHistory; output: Array<PriceEditView> };
  price_undo: { input: PriceUndo; output: PriceEditView };
  try_call: { input: TryCall; output: Trial };
  feed: { input: GetFeed; output: FeedPage };
  feed_older: { input: GetOlderFeed; output: FeedRows };
  feed_call: { input: FeedCall; output: CallStory };
  key_create: { input: KeyCreate; output: IssuedKey };
  key_revoke: { input: KeyRevoke; output: null };
  key_rotate: { input: KeyRotate; output: IssuedKey };
  buyer_page: { input: GetBuyerPage; output: BuyerPage };
  buyer_set: { input: BuyerSet; output: BuyerView };
  buyer_credit: { input: BuyerCredit; output: BuyerView };
  limits: { input: GetLimits; output: Limits };
  limits_set: { input: LimitsSet; output: Limits };
  buyer_list: { input: BuyerList; output: Array<BuyerView> };
  buyer_show: { input: BuyerShow; output: BuyerView };
  rail_kinds: { input: GetRailKinds; output: Array<KindView> };
  rail_list: { input: RailList; output: Array<RailView> };
  rail_add: { input: RailAdd; output: ProviderView };
  rail_check: { input: RailCheck; output: Array<ProviderView> };
  webhook_list: { input: WebhookList; output: Array<WebhookView> };
  wallet_options: { input: GetWalletOptions; output: WalletOptions };
  address_check: { input: AddressCheck; output: string };
  rail_add_wallet: { input: RailAddWallet; output: RailView };
  rail_remove_wallet: { input: RailRemoveWallet; output: null };
  settlement_list: { input: SettlementList; output: Array<SettlementView> };
  settlement_check: { input: SettlementCheck; output: Array<SettlementView> };
  payment_list: { input: PaymentList; output: Array<PaymentView> };
  payment_refund: { input: PaymentRefund; output: PaymentView };
  call_refund: { input: CallRefund; output: Micros };
  payment_accept: { input: PaymentAccept; output: null };
  seller: { input: GetSeller; output: SellerView };
  seller_set: { input: SellerSet; output: SellerView };
  call_list: { input: CallList; output: CallPage };
  earnings: { input: GetEarnings; output: Earnings };
  earnings_report: { input: GetEarningsReport; output: EarningsReport };
  today: { input: GetToday; output: Today };
  buyer_report: { input: GetBuyerReport; output: BuyerReport };
  inflow_list: { input: InflowList; output: InflowPage };
  audit: { input: RunAudit; output: Audit };
  export_piece: { input: ExportPiece; output: ExportText };
  export_start: { input: ExportStart; output: ExportProgress };
  export_progress: { input: GetExport; output: ExportProgress | null };
  export_cancel: { input: ExportCancel; output: null };
};

/** The commands that only read, and the changes that make each one's answer stale. */
export const READS = {
  status: ["setup"],
  tunnel_choices: [],
  tunnel_logs: ["logs","setup"],
  snippets: ["setup"],
  doctor: [],
  server_reach: ["setup"],
  command_line_read: ["setup"],
  variable_is_secret: ["setup"],
  server_list: ["setup"],
  server_show: ["setup"],
  server_logs: ["logs"],
  backups: ["setup"],
  tray_status: ["setup"],
  log_level: ["setup"],
  import_scan: ["setup"],
  env_read: [],
  amount_read: [],
  price_list: ["setup","money"],
  price_preview: [],
  plan: ["setup"],
  plan_try: ["setup","money"],
  plan_quote: ["setup"],
  price_history: ["setup"],
  feed: ["feed"],
  feed_older: [],
  feed_call: ["feed"],
  buyer_page: ["money"],
  limits: ["setup"],
  buyer_list: ["money"],
  buyer_show: ["money"],
  rail_kinds: [],
  rail_list: ["setup","money"],
  webhook_list: ["setup","money"],
  wallet_options: [],
  address_check: [],
  settlement_list: ["money"],
  payment_list: ["money"],
  seller: ["setup"],
  call_list: ["setup","money"],
  earnings: ["money"],
  earnings_report: ["setup","money"],
  today: ["money"],
  buyer_report: ["money"],
  inflow_list: ["money"],
  audit: [],
  export_piece: [],
  export_progress: ["export"],
} satisfies Record<string, Topic[]>;

/** The commands that act, and what each one changes. */
export const WRITES = {
  port_set: ["setup"],
  publish_address: ["setup"],
  unpublish_address: ["setup"],
  publish_sign_in_address: ["setup"],
  publish_tunnel: ["setup"],
  publish_server: ["setup"],
  unpublish_server: ["setup"],
  confinement_dismiss: ["setup"],
  server_add: ["setup"],
  server_update: ["setup"],
  server_start: ["setup"],
  server_stop: ["setup"],
  server_mode: ["setup"],
  server_remove: ["setup"],
  backup: ["setup"],
  backups_set: ["setup"],
  restore: ["setup"],
  resume: ["setup"],
  desktop_set: ["setup"],
  log_level_set: ["setup"],
  import_save: ["setup"],
  price_set: ["setup"],
  plan_set: ["setup"],
  price_undo: ["setup"],
  try_call: ["money","feed"],
  key_create: ["money"],
  key_revoke: ["money"],
  key_rotate: ["money"],
  buyer_set: ["money"],
  buyer_credit: ["money"],
  limits_set: ["setup"],
  rail_add: ["setup"],
  rail_check: ["setup"],
  rail_add_wallet: ["setup"],
  rail_remove_wallet: ["setup"],
  settlement_check: ["money"],
  payment_refund: ["money"],
  call_refund: ["money","feed"],
  payment_accept: ["money"],
  seller_set: ["setup"],
  export_start: ["export"],
  export_cancel: ["export"],
} satisfies Record<string, Topic[]>;
