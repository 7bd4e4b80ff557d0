import type { Job, Saved } from '../job.ts';
import type { ToolCall, ToolReply } from '../tools.ts';

// What a coordinator and a worker say to each other. A change that an older one would misread needs another `PREFIX`.

const PREFIX = 'slipway-1';

/** How often a worker reports on a job, and a coordinator looks at that, in milliseconds. */
export const BEAT = 500;

/** In bytes, before base64. Temporal refuses a payload of more than 2 MB. */
export const MOST_INLINE = 1 << 20;

/** Part of a run's record. */
export interface FleetTerms {
  address: string;
  namespace: string;
  /** Tells this run's jobs and refs from those of any other, on any machine. */
  nonce: string;
  /** How long a worker may be silent, in milliseconds. */
  timeout: number;
  /** Absent from a run with no branch. */
  remote?: { name: string; url: string };
}

/** Names one job on any machine. */
export interface Ticket {
  /** The run's nonce. */
  run: string;
  /** Relative to `Order.root`. */
  folder: string;
}

/** Where a run's commits pass, on the remote and in a worker's clone. */
export const refsOf = (run: string): string => `refs/slipway-transit/${run}`;

/** Files and commits on their way. Files that are too large for `files` are in the tree of `commit`. */
export interface Parcel {
  /** A gzipped tar, in base64. */
  files?: string;
  /** All commits are in its history. */
  commit?: string;
  ref?: string;
}

/** The message of a commit that a worker pushes. */
export interface Waybill {
  kept?: string;
  saved?: Saved;
}

export interface Order extends Ticket {
  /** The coordinator's folder that the job's paths start with. A worker puts one of its own in that place. */
  root: string;
  parcel: Parcel;
  /** The git remote's URL. */
  remote?: string;
  /** The queue of those who can do it. */
  queue: string;
  /** How many of the worker's slots it takes. With more than one, it goes only to the desk of a worker on the `ROLL`. */
  slots?: number;
  /** How long a worker may be silent, in milliseconds. */
  timeout: number;
  /** The worker has been given it before, and may not decline. */
  isRejoin?: boolean;
}

/** In the parcel, as it may be of any size. `kept` is what the task's ref holds. */
export interface Sent {
  job: Job;
  kept?: string;
  tools: string[];
  /** The variables that its processes must not inherit. */
  withheld: string[];
  /** The coordinator's home folder, and the files that git ignores only there. */
  home: string;
  excludes?: string;
}

/** A job that is `declined` has not begun there. One that is `held` has, and cannot be handed back yet, for this reason. */
export type Outcome = { parcel: Parcel } | { declined: true; reason?: string } | { held: string };

/** A heartbeat's details. */
export interface Pulse {
  hasBegun: boolean;
  /** The size of the log, and its end in base64. */
  logged: number;
  tail: string;
  call?: ToolCall;
}

/** A job that takes several slots, as a worker is asked about it. */
export type Booking = Pick<Order, 'run' | 'folder' | 'queue' | 'slots'>;

/** `work` is served on all queues of a worker, and the rest at its desk. */
export interface Activities {
  work(order: Order): Promise<Outcome>;
  /** The log from `offset` on, in base64, as far as a payload holds it. */
  read(ticket: Ticket, offset: number): Promise<string>;
  /** Whether the agent will hear the note. */
  tell(ticket: Ticket, note: string): Promise<boolean>;
  reply(ticket: Ticket, call: string, reply: ToolReply): Promise<void>;
  /** How many slots the job could have now, or null if it can never work there. It joins that worker's line, or leaves it. */
  room(booking: Booking, isInLine: boolean): Promise<number | null>;
}

export interface Needs {
  agent?: string;
  labels?: string[];
  slots?: number;
  isCheck?: boolean;
}

export const queueFor = ({ agent, labels = [], isCheck }: Needs): string =>
  [PREFIX, isCheck && 'for=checks', agent && `agent=${agent}`, ...[...new Set(labels)].sort()]
    .filter(Boolean)
    .join(' ');

/** The queue that only this worker serves. */
export const deskOf = (worker: string): string => `${PREFIX} worker=${worker}`;

/** No job is put on this queue. So even a full worker polls it, and Temporal lists all that answer to `room`. */
export const ROLL = `${PREFIX} for=roll`;

export interface Offer {
  name: string;
  slots: number;
  agents: string[];
  labels: string[];
}

/** Temporal shows it for each poller, and for each activity. */
export const identityOf = ({ name, slots, agents, labels }: Offer): string =>
  [name, `slots=${slots}`, agents.length > 0 && `agents=${agents}`, labels.length > 0 && `labels=${labels}`]
    .filter(Boolean)
    .join(' ');

export const nameIn = (identity: string): string => identity.split(' ')[0] ?? '';

export const slotsIn = (identity: string): number => Number(/ slots=(\d+)/.exec(identity)?.[1]);

/** One for each set of needs that the offer meets. */
export function queuesFor({ agents, labels }: Offer): { attempts: string[]; checks: string[] } {
  const subsets = labels.reduce<string[][]>((all, label) => all.flatMap((some) => [some, [...some, label]]), [[]]);
  return {
    attempts: [undefined, ...agents].flatMap((agent) => subsets.map((some) => queueFor({ agent, labels: some }))),
    checks: subsets.map((some) => queueFor({ isCheck: true, labels: some })),
  };
}

/** These let anyone run commands on every worker, so no task inherits them. */
export const isCredential = (variable: string): boolean => /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_)/.test(variable);
